"""Convert the merged BART for one peer: python -m peers.convert PEER SOURCE TARGET"""

import sys


def convert(peer: str, source: str, target: str) -> None:
    if peer == "ctranslate2":
        from ctranslate2.converters import TransformersConverter

        TransformersConverter(source).convert(target, quantization="int8")
    else:
        from optimum.exporters.onnx import main_export

        # Unmerged, the decoder's steps run without the If node and its second copy of each input.
        main_export(
            source, target, task="text2text-generation-with-past", no_post_process=True, do_validation=False
        )


if __name__ == "__main__":
    convert(*sys.argv[1:])
