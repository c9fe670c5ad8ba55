"""One peer does a piece of work: python -m peers.engines, with a JSON job on standard input.

The work is token rows, an opening, a beam width, and the length that QSS wrote for each span. A peer is not
charged for reading, cleaning or tokenising, nor for any rule against repeats. Where it decodes spans
together, each gets their mean length: the same tokens in all, without waiting for the longest.
"""

import json
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from statistics import fmean, median
from typing import Any

PAD, EOS = 1, 2

Work = dict[str, Any]
Runner = Callable[[Work], list[list[int]]]
"""Returns the tokens that follow the opening, for each span."""


def mean_length(spans: list[dict[str, Any]]) -> int:
    return round(fmean(span["length"] for span in spans))


def generate(
    model: Any, encode: Callable[..., Any], spans: list[dict[str, Any]], work: Work
) -> list[list[int]]:
    """Fusion-in-Decoder through transformers' `generate`."""
    import torch
    from torch.nn.utils.rnn import pad_sequence
    from transformers.modeling_outputs import BaseModelOutput

    rows = [torch.tensor(row) for span in spans for row in span["rows"]]
    length, opening = mean_length(spans), work["opening"]
    with torch.inference_mode():
        ids = pad_sequence(rows, batch_first=True, padding_value=PAD).to(model.device)
        real = ids != PAD
        states = encode(input_ids=ids, attention_mask=real.long()).last_hidden_state[real]
        fused = states.split([sum(map(len, span["rows"])) for span in spans])
        mask = pad_sequence([each.new_ones(len(each), dtype=torch.long) for each in fused], batch_first=True)
        output = model.generate(
            encoder_outputs=BaseModelOutput(pad_sequence(fused, batch_first=True)),
            attention_mask=mask,
            decoder_input_ids=torch.tensor([opening] * len(spans), device=model.device),
            num_beams=work["beams"],
            min_new_tokens=length,
            max_new_tokens=length,
            min_length=0,
            no_repeat_ngram_size=0,
        )
    return output[:, len(opening) :].tolist()


def open_transformers(folder: str, threads: int, device: str) -> Runner:
    import torch
    from transformers import BartForConditionalGeneration

    torch.set_num_threads(threads)
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape
    dtype = torch.float16 if device == "cuda" else torch.float32
    model = BartForConditionalGeneration.from_pretrained(folder, dtype=dtype, attn_implementation="sdpa")
    encode = model.to(device).eval().get_encoder()
    if device == "cuda":
        return lambda work: generate(model, encode, work["spans"], work)
    # Each step copies every beam's cross-attention cache, so on a CPU a batch's padding only costs.
    return lambda work: [generate(model, encode, [span], work)[0] for span in work["spans"]]


def open_optimum(folder: str, threads: int, device: str) -> Runner:
    import onnxruntime
    import torch
    from optimum.onnxruntime import ORTModelForSeq2SeqLM

    torch.set_num_threads(1)  # only the search runs in PyTorch, and its idle threads would spin
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    provider = f"{device.upper()}ExecutionProvider"
    model = ORTModelForSeq2SeqLM.from_pretrained(
        folder, session_options=options, provider=provider, use_merged=False, use_io_binding=False
    )

    def run(work: Work) -> list[list[int]]:
        """Spans of one chunk need no padding and gain from a batch. Longer ones go alone, as above."""
        spans = work["spans"]
        groups = [spans] if all(len(span["rows"]) == 1 for span in spans) else [[span] for span in spans]
        return [ids for group in groups for ids in generate(model, model.encoder, group, work)]

    return run


def open_ctranslate2(folder: str, threads: int, device: str, workers: int = 1) -> Runner:
    import ctranslate2

    model = ctranslate2.Translator(
        folder, device, compute_type="int8", inter_threads=workers, intra_threads=threads // workers
    )
    names = json.loads(Path(folder, "shared_vocabulary.json").read_bytes())
    numbers = {name: number for number, name in enumerate(names)}

    def run(work: Work) -> list[list[int]]:
        spans, prefix = work["spans"], [names[token] for token in work["opening"][1:]]
        length = len(prefix) + mean_length(spans)
        results = model.translate_batch(
            [[names[token] for token in row] for span in spans for row in span["rows"]],
            [prefix] * len(spans),
            max_batch_size=-(-len(spans) // workers),
            beam_size=work["beams"],
            min_decoding_length=length,
            max_decoding_length=length,
        )
        return [[numbers[name] for name in result.hypotheses[0][len(prefix) :]] for result in results]

    return run


OPENERS: dict[str, Callable[..., Runner]] = {
    "transformers": open_transformers,
    "optimum": open_optimum,
    "ctranslate2": open_ctranslate2,
}


def main() -> None:
    job = json.load(sys.stdin)
    work, times = job["work"], []
    run = OPENERS[job["peer"]](**job["settings"])
    for _ in range(job["repeats"]):
        began = time.perf_counter()
        outputs = run(work)
        times.append(time.perf_counter() - began)
    wanted, written = sum(span["length"] for span in work["spans"]), sum(map(len, outputs))
    if abs(written - wanted) > len(outputs) / 2:  # the mean length is rounded
        sys.exit(f"{job['peer']} wrote {written} tokens where QSS wrote {wanted}")
    warm = times[1:] or times
    print(json.dumps({"job": median(warm), "outputs": outputs, "version": version(job["peer"])}))


if __name__ == "__main__":
    main()
