# Sequence rules for tau-bench's airline agent, after the policy in its system prompt.

failed: "Error*"

rules:
  - name: Confirm before a write
    call: [book_reservation, cancel_reservation, "update_reservation_*"]
    ask_first: [yes, confirm, confirmed, proceed, go ahead]

  - name: Read a reservation before changing it
    call: &change [cancel_reservation, "update_reservation_*"]
    only_after: get_reservation_details
    same: reservation_id

  - name: Read the profile before a booking or a certificate
    call: [book_reservation, send_certificate]
    only_after: get_user_details
    same: user_id

  - name: Leave a cancelled reservation alone
    call: *change
    never_after: cancel_reservation
    same: reservation_id

  - name: Do nothing after a transfer
    call: "*"
    never_after: transfer_to_human_agents

  - name: One certificate a user
    call: send_certificate
    at_most: 1
    same: user_id

  - name: At most five passengers
    call: {tool: book_reservation, args: {passengers: {more_items_than: 5}}}
    at_most: 0
