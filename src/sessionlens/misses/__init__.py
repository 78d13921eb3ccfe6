"""Cache misses: usage finds and prices them, events explain them."""
