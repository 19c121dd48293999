"""Uses exports as a training script would, and prints what it finds.

It is a script, so that it can run under another version of `transformers` than the tests do.
"""

import json
import sys

import torch
import transformers

ROLES = ("bos", "eos", "pad", "unk", "mask", "cls", "sep")
CHAT = [{"role": "user", "content": "Habari, dunia?"}]


def train_one_step(tokenizer, batch):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=1, **sizes)
    model = transformers.LlamaForCausalLM(config)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
    labels = batch["input_ids"].masked_fill(batch["attention_mask"] == 0, -100)
    before = model(**batch, labels=labels).loss
    before.backward()
    optimiser.step()
    model.generate(**batch, max_new_tokens=1)  # This refuses inputs that the model has no use for.
    return before.item(), model(**batch, labels=labels).loss.item()


def use(folder, texts):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    batch = tokenizer(["Hi", "A longer line of text."], padding=True, return_tensors="pt")
    chat = {"conversation": CHAT, "add_generation_prompt": True}
    return {
        "size": len(tokenizer),
        "roles": {role: getattr(tokenizer, f"{role}_token") for role in ROLES},
        "padded": tokenizer.convert_ids_to_tokens(batch["input_ids"][0].tolist()),
        "truncated": len(tokenizer("word " * 9000, truncation=True)["input_ids"]),
        "chat": tokenizer.apply_chat_template(**chat, tokenize=False),
        "chat_ids": tokenizer.apply_chat_template(**chat, return_dict=True)["input_ids"],
        "ids": tokenizer(texts, add_special_tokens=False)["input_ids"],
        "losses": train_one_step(tokenizer, batch),
    }


if __name__ == "__main__":
    texts = json.load(sys.stdin)
    exports = [use(folder, texts) for folder in sys.argv[1:]]
    print(json.dumps({"version": transformers.__version__, "exports": exports}))
