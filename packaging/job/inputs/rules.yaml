rules: [{name: Back up first, call: erase, only_after: back_up}]
