"""Fine-tuning and reinforcement learning, with TRL. Read `running.py` first."""
