"""What a model's reply is worth, judged by running it. Read `reward.py` first."""
