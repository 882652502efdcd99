"""The spam filter. Delivering one message loads no numerical library."""
