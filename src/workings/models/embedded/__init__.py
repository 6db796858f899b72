"""Private: llama.cpp on this machine, and the finding, fetching and converting of its models."""
