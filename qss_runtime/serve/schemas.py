"""The bodies of requests and answers, as OpenAPI describes them."""

from typing import Annotated

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field

from qss_runtime.request import MAX_K, MAX_QUESTION_LENGTH, MAX_QUESTIONS
from qss_runtime.results import Pair

Question = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_LENGTH)]
K = Annotated[
    int | None, Field(ge=1, le=MAX_K, description="How many pairs. The default follows the topics.")
]
Overview = Annotated[bool, Field(description="Also answer questions about the whole meeting.")]
Stream = Annotated[bool, Field(description="Send progress and each pair as JSON lines, and then the result.")]

_ROW = {"type": "object", "required": ["Utterance"], "properties": {"Utterance": {"type": "string"}}}
ALIGN_BODY = {
    "requestBody": {
        "description": "Any file that qss-align reads.",
        "required": True,
        "content": {
            "application/json": {"schema": {"type": "array", "items": _ROW}},
            "text/plain": {"schema": {"type": "string"}},
        },
    }
}


class _Text(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    text: str = Field(min_length=1, description="The transcript itself. It is never taken as a path or URL.")
    source: str | None = Field(None, max_length=1000, description="A name, which the result repeats.")
    overview: Overview = False
    stream: Stream = False


class Suggest(_Text):
    k: K = None


class Ask(_Text):
    questions: list[Question] = Field(min_length=1, max_length=MAX_QUESTIONS)


class Upload(BaseModel):
    model_config = ConfigDict(extra="forbid")

    file: UploadFile = Field(description="Any file that qss-run reads.")
    k: K = None
    questions: list[Question] = Field([], max_length=MAX_QUESTIONS)
    overview: Overview = False
    stream: Stream = False


class Answer(BaseModel):
    """The object that `qss-run --format json` prints."""

    format: int
    source: str | None
    device: str
    model: str
    overview: list[Pair]
    pairs: list[Pair]
    notes: list[str]


class Health(BaseModel):
    status: str
    model: str
    device: str


class Problem(BaseModel):
    detail: str = Field(description="The cause, in words.")
