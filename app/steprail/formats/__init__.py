"""Files in and out: `containers` give records, `readers` make traces, `writers` the reverse."""
