"""Compute a model's logits with transformers, in an environment with PyTorch but no Bureau.

The arguments are the model's folder, a JSON list of tokenised prompts, and the file to write.
"""

import json
import sys

import numpy as np
import torch
from transformers import AutoModelForCausalLM

if __name__ == "__main__":
    folder, prompts, target = sys.argv[1:]
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    with torch.no_grad():
        logits = [model(torch.tensor([each])).logits[0].numpy() for each in json.loads(prompts)]
    np.save(target, np.concatenate(logits))
