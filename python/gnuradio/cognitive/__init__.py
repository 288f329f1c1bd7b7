"""What is on the air: GNU Radio blocks and Python functions that name bursts."""
