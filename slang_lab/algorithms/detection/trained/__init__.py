"""With enough labels: a network proposes events, and a kernel ridge names and scores them."""
