"""Files in and out: `containers` give records, `readers` make traces of them, `writers` the reverse."""
