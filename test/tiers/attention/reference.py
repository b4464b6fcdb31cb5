"""AttnAttr's weights for one window, from the attention tensors of `transformers`.

Usage: python reference.py <folder of the model> <{derived, parents} as JSON>
"""

import json
import sys
import time

import torch
from tokenizers import Tokenizer
from transformers import AutoModel

LAYERS = [2, 14, 15, 17, 18, 19]
case = json.loads(sys.argv[2])
tokenizer = Tokenizer.from_file(f"{sys.argv[1]}/tokenizer.json")
model = AutoModel.from_pretrained(
    sys.argv[1], attn_implementation="eager", dtype=torch.float32, num_hidden_layers=max(LAYERS) + 1
)
texts = ["Sources:", *(f"\n\n{text}" for text in case["parents"]), "\n\nA note made from these sources:\n", case["derived"]]
ids, words = [], []
for text in texts:
    part = tokenizer.encode(text, add_special_tokens=False).ids
    words.append([len(ids) + i for i, token in enumerate(part) if any(map(str.isalnum, tokenizer.decode([token])))])
    ids += part

times = []
with torch.no_grad():
    for _ in range(9):
        start = time.perf_counter()
        attentions = model(torch.tensor([ids]), output_attentions=True).attentions
        times.append(1000 * (time.perf_counter() - start))
rows = torch.stack([attentions[layer][0].amax(0) for layer in LAYERS])[:, words[-1]]
scores = torch.stack([rows[:, :, span].amax(-1).mean() for span in words[1:-2]])
print(json.dumps({"weights": ((scores / scores.max()) ** 2).tolist(), "ms": sorted(times)[4]}))
