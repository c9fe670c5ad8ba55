"""Finding a checkpoint's files in a folder or on the Hugging Face hub."""

import os
from dataclasses import dataclass
from pathlib import Path

from qss_runtime.errors import ModelError


@dataclass(frozen=True)
class Location:
    """A folder or, when there is none of that name, a hub repository."""

    name: str
    revision: str | None = None
    progress: bool = False

    def __str__(self) -> str:
        return self.name

    def get(self, file: str) -> Path:
        path = self.find(file)
        if not path:
            raise ModelError(f"{self} has no {file}")
        return path

    def find(self, file: str) -> Path | None:
        if Path(self.name).is_dir():
            path = Path(self.name, file)
            return path if path.is_file() else None
        return self._download(file)

    def _download(self, file: str) -> Path | None:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        from huggingface_hub import constants, errors, hf_hub_download
        from huggingface_hub.utils.tqdm import tqdm

        class Bar(tqdm):
            def __init__(bar, *args: object, **options: object) -> None:
                super().__init__(*args, **options | {"disable": not self.progress})  # type: ignore[no-untyped-call]

        constants.HF_HUB_DISABLE_TELEMETRY = True  # in case the host program imported the client first
        try:
            return Path(hf_hub_download(self.name, file, revision=self.revision, tqdm_class=Bar))
        except errors.RemoteEntryNotFoundError:
            return None
        except errors.HFValidationError as error:
            raise ModelError(f"{self} is neither a folder nor the name of a hub repository") from error
        except (OSError, errors.HfHubHTTPError) as error:
            cause = error.__cause__
            if isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code == 404:
                return None  # a mirror of the hub says no more than this
            raise ModelError(
                f"could not download {file} of {self} from huggingface.co ({type(error).__name__}). Check "
                "the name and the connection, or run `qss-export -o DIR` elsewhere and use --model DIR"
            ) from error
