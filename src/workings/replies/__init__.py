"""Private: finding the reasoning, the code and the stated answer in a model's reply."""
