"""The official SDK, unchanged, against a server whose address and key are in the environment."""

import asyncio
import json
import os
import sys
from typing import Any

import httpx2
import typesafe_sdk as sdk

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

QUESTIONS: dict[str, Any] = {
    "team": sdk.Choice(instructions="Who handles this?", criteria={"technical": "Bugs", "billing": None}),
    "bare": sdk.Choice(criteria={"z": {"b": 1, "a": 2}, "a": ["x"]}),
    "anger": sdk.Score(instructions="How upset are they?", criteria=["calm", {"level": "annoyed"}, "furious"]),
    "refund": sdk.Noul(instructions="Is a refund due?"),
}
PIXEL = b"\x89PNG\r\n\x1a\n" + bytes(32)


def refusal(kind: type[Exception], client: sdk.TypeSafeClient, questions: dict[str, Any], **more: object) -> str:
    try:
        client.system_one("text", questions, **more)
    except kind as error:
        return str(error)
    raise AssertionError(f"expected {kind.__name__}")


def every_kind_of_question_is_answered(client: sdk.TypeSafeClient) -> None:
    response = client.system_one("My card was charged twice.", QUESTIONS)
    assert list(response.answers) == list(QUESTIONS)
    assert list(response.answers["team"].probabilities) == ["technical", "billing"]
    assert 0 <= response.answers["anger"].score <= 2 and 0 <= response.answers["refund"].noul <= 1
    assert response.usage.input_tokens > 0
    assert len(response.request_id) == 36 and response.request_id.startswith("req_")
    assert [model.name for model in client.models.list().models] == ["builtin", response.model]


def a_compressed_request_gets_the_same_answer(client: sdk.TypeSafeClient) -> None:
    state = {"zebra": "word " * 400, "apple": ["é", 1.5]}
    packed = client.system_one(state, QUESTIONS)
    assert packed.raw_http_response.request.headers["content-encoding"] == "zstd"
    assert packed.answers == sdk.TypeSafeClient(compression=False).system_one(state, QUESTIONS).answers
    assert packed.answers != client.system_one(dict(reversed(state.items())), QUESTIONS).answers
    assert packed.raw_http_response.json()["usage"]["state_tokens_dropped"] > 0


def errors_arrive_as_the_sdks_own(client: sdk.TypeSafeClient) -> None:
    stranger = sdk.TypeSafeClient(api_key="wrong")
    assert "the key is wrong" in refusal(sdk.TypeSafeAuthenticationError, stranger, QUESTIONS)
    wide = {"wide": sdk.Choice(criteria=dict.fromkeys(map(str, range(256))))}
    assert "256 options" in refusal(sdk.TypeSafeUnprocessableEntityError, client, wide)
    assert "only text" in refusal(sdk.TypeSafeAPIError, client, QUESTIONS, assets={"shot": sdk.Image(PIXEL)})


def the_size_limit_holds_after_decompression() -> None:
    body = zstd.compress(json.dumps({"state": " " * 50_000_000}).encode())
    headers = {"authorization": f"Bearer {os.environ['TYPESAFE_API_KEY']}", "content-encoding": "zstd"}
    assert (
        httpx2.post(f"{os.environ['TYPESAFE_BASE_URL']}/v1/systemone", content=body, headers=headers).status_code == 413
    )


async def concurrent_calls_get_their_own_answers(client: sdk.TypeSafeClient) -> None:
    states = [f"Message {number}" + " again" * number for number in range(12)]
    async with sdk.AsyncTypeSafeClient() as many:
        together = await asyncio.gather(*(many.system_one(state, QUESTIONS) for state in states))
    assert [each.answers for each in together] == [client.system_one(state, QUESTIONS).answers for state in states]


def main() -> None:
    with sdk.TypeSafeClient() as client:
        every_kind_of_question_is_answered(client)
        a_compressed_request_gets_the_same_answer(client)
        errors_arrive_as_the_sdks_own(client)
        the_size_limit_holds_after_decompression()
        asyncio.run(concurrent_calls_get_their_own_answers(client))


if __name__ == "__main__":
    main()
