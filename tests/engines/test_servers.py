"""What real providers send, from the stand-in, and what ragbench makes of it."""

from dataclasses import replace

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr, ValidationError

import ragbench
from ragbench.config import ModelConfig, SystemConfig
from ragbench.engines import Launch
from ragbench.engines.openai import OpenAIEngine
from ragbench.engines.refusals import read_refusal
from ragbench.engines.token_counts import truncation
from ragbench.errors import ModelError
from ragbench.redaction import redact
from ragbench.types import Example, Prompt
from scripts.standin import providers
from scripts.standin.server import Server, chat_completion
from tests.support.api_engine import PROMPT, RIGHT, SOON, always, complete
from tests.support.runs import api, qa_config, summary_of

KEY = "sk-0123456789"
WITH_KEY = {"api_key": SecretStr(KEY)}
ODD = RIGHT + "\nODD"
VERDICT = '{"verdict": "correct"}'


def last(body):
    return body["messages"][-1]["content"]


def sent(server, text=RIGHT):
    return [body for body in server.bodies if last(body).endswith(text)]


def only_for(server, word, make):
    always(server, lambda body: make() if word in last(body) else None)


def soon(response):
    response.headers.update(SOON)
    return response


def no_temperature(body):
    if "temperature" in body:
        message = "Unsupported value: 'temperature' does not support 0.0 with this model."
        return providers.openai(400, message, "unsupported_value", "temperature")
    return None


# Errors that quote the item.


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    "question",
    [
        "What is my credit balance?",
        "At what temperature does water boil?",
        "Which seed has the best logprobs? Is the system role not supported?",
        "Why is my API key not valid, with insufficient_quota and model_not_found?",
        "retrieval took too long, past the maximum context length",
    ],
)
def test_an_error_that_quotes_its_item_costs_that_item_and_nothing_else(server, question, first):
    only_for(server, question, lambda: providers.openai(400, f"Could not process: {question}"))
    texts = [RIGHT] * 10
    texts.insert(0 if first else 5, f"{RIGHT}\n{question}")
    completions = complete(server, texts)
    (failed,) = [each for each in completions if each.failure]
    assert failed.failure == "error" and question in failed.error
    assert not any(each.refused for each in completions)
    wanted = {"temperature", "seed", "logprobs", "response_format", "max_completion_tokens"}
    assert [wanted <= body.keys() and body["messages"][0]["role"] for body in sent(server)] == ["system"] * 10


@pytest.mark.parametrize(
    "make",
    [
        providers.azure_filter,
        lambda: providers.openrouter(403, "Flagged", reasons=["violence"], flagged_input="my credit balance, PerDay"),
    ],
)
def test_a_filtered_item_is_sent_once(server, make):
    only_for(server, "ODD", make)
    assert [each.failure for each in complete(server, [ODD, RIGHT])] == ["error", None]
    assert len(sent(server, ODD)) == 1


# Parameters that a server refuses.


@pytest.mark.parametrize(
    ("parameter", "feature", "make"),
    [
        ("temperature", "temperature", no_temperature),
        (
            "seed",
            "seed",
            lambda _: providers.gemini(400, "INVALID_ARGUMENT", 'Unknown name "seed": Cannot find field.'),
        ),
        ("logprobs", "logprobs", lambda _: providers.openai(403, "You are not allowed to request logprobs")),
        ("logprobs", "logprobs", lambda _: providers.openrouter(404, "No endpoints found")),
        ("seed", "seed", lambda _: providers.ollama(400, "bad temperature")),
        # FastAPI's errors quote the whole request, and so name every parameter.
        ("seed", "seed", lambda body: web.json_response({"detail": [{"input": sorted(body)}]}, status=422)),
    ],
)
def test_only_what_a_neutral_request_shows_to_be_refused_is_given_up(server, parameter, feature, make):
    always(server, lambda body: make(body) if parameter in body else None)
    completions = complete(server, [RIGHT] * 5)
    assert {(each.label, each.refused) for each in completions} == {("correct", (feature,))}
    refused, *accepted = sent(server)
    assert [refused.keys() - body.keys() - {"top_logprobs"} for body in accepted] == [{parameter}] * 5
    assert any(parameter in body and "Grade." not in str(body) and RIGHT not in last(body) for body in server.bodies)


def test_plain_json_mode_is_kept_on_a_server_that_wants_the_word_json_in_a_message(server):
    def fault(body):
        mode = body.get("response_format", {}).get("type")
        refused = mode == "json_schema" or (mode and "json" not in str(body["messages"]).lower())
        return providers.openai(400, "Not with this response_format", param="response_format") if refused else None

    always(server, fault)
    (completion,) = complete(server, prompt=Prompt("answer", "Reply with JSON."))
    assert completion.refused == ("json_schema",) and server.bodies[-1]["response_format"] == {"type": "json_object"}


def test_a_parameter_that_the_error_names_takes_two_neutral_requests_whose_tokens_count(server):
    always(server, no_temperature)
    (completion,) = complete(server)
    assert (len(server.bodies), completion.prompt_tokens) == (4, 200)


@pytest.mark.parametrize(
    "make",
    [
        lambda: providers.vllm("System role not supported"),
        lambda: providers.gemini(400, "INVALID_ARGUMENT", "Developer instruction is not enabled for models/gemma"),
        lambda: soon(providers.llama_cpp(500, "server_error", "System role not supported")),
    ],
)
def test_without_a_system_role_the_rubric_opens_the_first_user_turn(server, make):
    always(server, lambda body: make() if body["messages"][0]["role"] == "system" else None)
    completions = complete(server, [RIGHT] * 5, replace(PROMPT, examples=(Example("An example", "So.", "correct"),)))
    assert {(each.label, each.refused) for each in completions} == {("correct", ("system_role",))}
    first, *_ = turns = server.bodies[-1]["messages"]
    assert [turn["role"] for turn in turns] == ["user", "assistant", "user"] and turns[-1]["content"] == RIGHT
    assert first["content"].startswith("Grade.") and first["content"].endswith("An example")


@pytest.mark.parametrize("failures", [3, 6, 8])
def test_a_passing_run_of_500s_gives_nothing_up(server, failures):
    def fault(body):
        # Health checks pass all along, which makes the 500s look like refusals.
        ours = sum("response_format" in each for each in server.bodies)
        return soon(providers.ollama(500, "boom")) if "response_format" in body and ours <= failures else None

    always(server, fault)
    (completion,) = complete(server)
    assert (completion.label, completion.refused) == ("correct", ())


def test_a_token_limit_from_the_config_is_never_given_up(server):
    def fault(body):
        return (
            providers.vllm("Too large", "max_tokens") if body.keys() & {"max_tokens", "max_completion_tokens"} else None
        )

    always(server, fault)
    with pytest.raises(ModelError, match="refuses max_tokens: 9000"):
        complete(server, max_tokens=9000)


@pytest.mark.usefixtures("embedded_ray")
@pytest.mark.slow
def test_the_summary_names_what_was_refused_even_when_all_is_stored_and_an_error_is_tried_again(
    tmp_path, server, capfd
):
    def at_first(body):
        return providers.openai(400, "retrieval took too long") if "#1?" in last(body) else no_temperature(body)

    always(server, at_first)
    config = qa_config(tmp_path, judge=api(server))
    for calls, without, exit_code in [(8, 7, 3), (1, 8, 0), (0, 8, 0)]:
        assert ragbench.run(config).exit_code == exit_code
        run = summary_of(config)["run"]
        assert (run["model_calls"], run["models"][0]["refused"]) == (calls, {"temperature": without})
        assert any(f"temperature ({without})" in note for note in run["notes"])
        assert "temperature" in capfd.readouterr().err
        always(server, no_temperature)


# What stops a model, and what passes.


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        *(
            (lambda code=code: providers.openai(429, "No more.", code, kind="x"), "quota is used up.*No more")
            for code in (
                "insufficient_quota",
                "credit_balance_exhausted",
                "organization_spend_limit_exceeded",
                "project_spend_limit_exceeded",
                "organization_usage_limit_exceeded",
            )
        ),
        (lambda: providers.openrouter(402, "Insufficient credits"), "quota is used up"),
        (lambda: providers.openrouter(402, "Insufficient credits", status=200), "used up.*402: Insufficient credits"),
        (lambda: providers.openrouter(401, "User not found.", status=200), "refuses the key.*User not found"),
        (lambda: providers.gemini_quota("GenerateRequestsPerDayPerProjectPerModel", "9s"), "quota is used up"),
        (lambda: providers.azure(401, "Access denied"), "refuses the key"),
    ],
)
def test_an_empty_account_or_a_wrong_key_stops_after_one_request(server, make, cause):
    always(server, lambda body: make())
    with pytest.raises(ModelError, match=cause):
        complete(server, [RIGHT] * 20, launch=WITH_KEY)
    assert len(server.bodies) == 1


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: providers.azure(404, "No such deployment", "DeploymentNotFound"), "doesn't know the model"),
        (lambda: providers.ollama(404, "model 'm' not found"), "doesn't know the model"),
        (lambda: providers.gemini(400, "INVALID_ARGUMENT", "No", ErrorInfo={"reason": "API_KEY_INVALID"}), "the key"),
        (lambda: providers.openrouter(400, "m is not a valid model ID"), "refuses every request.*not a valid model"),
    ],
)
@pytest.mark.parametrize("served", [0, 3])
def test_a_server_that_refuses_a_neutral_request_too_stops_the_model_even_midway(server, make, cause, served):
    always(server, lambda body: make() if len(server.bodies) > served else None)
    with pytest.raises(ModelError, match=cause):
        complete(server, [RIGHT] * 20, launch=WITH_KEY)


def counted_permits(budget):
    async def permit(tokens):
        paced.append(tokens)
        left[0] -= 1
        return left[0] >= 0

    async def refund():
        left[0] += 1

    paced, left = [], [budget]
    return {"permit": permit, "refund": refund}, paced


@pytest.mark.parametrize(
    "make",
    [
        lambda: soon(providers.openai(429, "Slow down", "rate_limit_exceeded", kind="tokens")),
        lambda: soon(providers.azure(429, "Slow down")),
        lambda: providers.openrouter(429, "Provider returned error", status=200, retry_after_seconds=0.001),
        lambda: soon(providers.openrouter(402, "Wait", reason="in_flight_budget_exhausted")),
        lambda: providers.gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", "0.001s"),
    ],
)
def test_a_rate_limit_is_waited_out_and_spends_no_budget(server, make):
    always(server, lambda body: make() if len(server.bodies) <= 12 else None)
    assert complete(server, launch=counted_permits(1)[0])[0].label == "correct" and len(server.bodies) == 13


@pytest.mark.parametrize(
    "make",
    [
        lambda: providers.gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", "3600s"),
        lambda: providers.openrouter(429, "Provider returned error", status=200, retry_after_seconds=3600),
    ],
)
def test_a_wait_in_the_errors_body_counts_as_retry_after(server, make):
    always(server, lambda body: make())
    with pytest.raises(ModelError, match=r"longer than outage_s \(3600 s, with HTTP 429"):
        complete(server)


@pytest.mark.usefixtures("embedded_ray")
@pytest.mark.slow
def test_in_a_run_a_429_does_not_spend_max_requests(tmp_path, server):
    always(server, lambda body: soon(providers.azure(429, "Slow down")) if len(server.bodies) % 2 else None)
    results = ragbench.run(qa_config(tmp_path, judge={"model": "broken", "fallback": api(server, max_requests=8)}))
    assert (results.exit_code, len(server.bodies)) == (0, 16)


def test_a_request_that_can_never_fit_the_rate_limit_is_given_up(server):
    def fault(body):
        response = soon(providers.openai(429, "Request too large", "rate_limit_exceeded", kind="tokens"))
        response.headers["x-ratelimit-limit-tokens"] = "2000"
        return response if "ODD" in last(body) else None

    always(server, fault)
    assert "Request too large" in complete(server, [ODD * 300])[0].error


@pytest.mark.parametrize(
    "make",
    [
        lambda: providers.openrouter(502, "Provider returned error", status=200, raw="It fell over"),
        lambda: chat_completion(VERDICT, "error", error={"code": 502, "message": "It fell over"}),
        lambda: web.json_response({"error": "It fell over"}),
    ],
)
def test_an_error_inside_a_200_keeps_its_message(server, make):
    only_for(server, "ODD", lambda: soon(make()))
    (completion,) = complete(server, [ODD])
    assert completion.failure == "error" and "HTTP 502" in completion.error and "It fell over" in completion.error


NAMES = ["error", "choices", "code", "type", "message", "param", "metadata", "raw", "details", "violations", "quotaId"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES), inner),
)


@given(JSON, st.text())
def test_no_body_crashes_the_reader_and_no_message_changes_what_an_error_means(error, words):
    assert read_refusal(400, {"error": error}, b"").status == read_refusal(400, error, b"\xff").status == 400
    message = f"{words} insufficient_quota context_length_exceeded PerDay"
    refusal = read_refusal(400, {"error": {"message": message}}, message.encode())
    assert not (refusal.no_quota or refusal.too_long or refusal.may_pass)


# Prompts that are too long, and the limit on a reply.


@pytest.mark.parametrize(
    "make",
    [
        lambda: providers.openai(400, "No room", "context_length_exceeded", "messages"),
        lambda: providers.openrouter(400, "No room", status=200, error_type="context_length_exceeded"),
        lambda: providers.vllm("No room", "input_tokens"),
        lambda: providers.vllm("No room", "input_text"),
        lambda: providers.llama_cpp(400, "exceed_context_size_error", "No room", n_prompt_tokens=9000, n_ctx=4096),
        lambda: web.Response(status=413, text="<html>No room</html>"),
    ],
)
def test_a_prompt_that_is_too_long_fails_alone(server, make):
    only_for(server, "ODD", make)
    long, short = complete(server, [ODD, RIGHT])
    assert (long.failure, short.failure) == ("too_long", None) and "No room" in long.error
    assert "max_completion_tokens" in sent(server)[0]


def test_a_prompt_that_fits_only_without_our_limit_is_sent_without(server):
    always(
        server, lambda body: providers.vllm("No") if "ODD" in last(body) and "max_completion_tokens" in body else None
    )
    assert [each.label for each in complete(server, [ODD, RIGHT])] == ["correct"] * 2
    assert "max_completion_tokens" in sent(server)[0]


def test_a_reply_that_fills_the_context_does_not_blame_max_tokens(server):
    def fault(body):
        too_large = providers.vllm("No room", "input_tokens")
        return too_large if "max_completion_tokens" in body else chat_completion("It is", "length")

    always(server, lambda body: fault(body) if "ODD" in last(body) else None)
    (completion,) = complete(server, [ODD], Prompt("text"))
    assert completion.failure == "cut_off" and "server's own limit or context" in completion.error


SENTENCE = "The river Avel runs through Dunmere, past its mill. "


def test_a_prompt_that_the_server_cut_short_is_unscored(server):
    only_for(server, SENTENCE, lambda: chat_completion(VERDICT, usage={"prompt_tokens": 2050, "completion_tokens": 6}))
    # About 8,700 and 2,050 tokens.
    cut, whole = complete(server, [SENTENCE * 670, SENTENCE * 157])
    assert (cut.failure, cut.label, cut.prompt_tokens, whole.label) == ("too_long", None, 2050, "correct")
    assert "2,050" in cut.error


@pytest.mark.parametrize(("declared", "failure"), [(False, "too_long"), (True, None)])
def test_a_system_may_declare_that_it_shortens_its_prompts(server, declared, failure):
    always(server, lambda body: chat_completion("Oslo", usage={"prompt_tokens": 2050, "completion_tokens": 1}))
    (completion,) = complete(
        server, [SENTENCE * 670], prompt=Prompt("text"), role=SystemConfig, shortens_prompts=declared
    )
    assert completion.failure == failure and ("set shortens_prompts" in (completion.error or "")) != declared


def test_a_prompt_that_ollama_cut_only_slightly_is_unscored_too(server):
    def reply(body):
        usage = {"prompt_tokens": min(len(last(body).split()), 2048), "completion_tokens": 1}
        choices = [{"message": {"content": VERDICT}, "finish_reason": "stop"}]
        return web.json_response({"choices": choices, "usage": usage, "system_fingerprint": "fp_ollama"})

    always(server, reply)
    completions = complete(server, ["word " * count for count in (500, 2000, 1500, 2100, 2000)], in_turn=True)
    assert [each.failure for each in completions] == [None, None, None, "too_long", None]
    # Only the first of 2,000 words and the one of 2,100 take a second request, which asks for one token.
    assert [body.get("max_tokens") for body in server.bodies] == [None, 512, 1, 512, 512, 1, 512]


@pytest.mark.parametrize(
    ("text", "usage", "cut"),
    [
        pytest.param(SENTENCE * 320, {"prompt_tokens": 2050}, True, id="just over a context of 4,096"),
        pytest.param("\u6cb3\u6d41\u7a7f\u8fc7\u5c0f\u9547" * 2200, {"prompt_tokens": 2050}, True, id="Chinese"),
        pytest.param(("a" + " " * 60 + "-" * 60 + "\n") * 500, {"prompt_tokens": 2050}, False, id="padding"),
        pytest.param(SENTENCE * 670, {"prompt_tokens": 100}, False, id="a placeholder"),
        pytest.param(
            SENTENCE * 670,
            {"prompt_tokens": 2050, "prompt_tokens_details": {"cached_tokens": 6650}},
            False,
            id="cached",
        ),
    ],
)
def test_only_a_count_that_no_tokenizer_could_give_shows_a_cut(text, usage, cut):
    assert bool(truncation({"messages": [{"content": text}]}, {"usage": usage})) == cut


def limits(server):
    return [body["max_completion_tokens"] for body in server.bodies]


def test_a_verdict_asks_for_few_tokens_and_more_once_cut_off_and_pacing_counts_them(server):
    always(server, lambda body: chat_completion("", "length") if len(server.bodies) == 1 else None)
    launch, paced = counted_permits(9)
    (completion,) = complete(server, launch=launch)
    assert (completion.label, completion.completion_tokens, limits(server)) == ("correct", 20, [512, 4096])
    assert 512 < paced[0] < 1024 and paced[1] > 4096


def test_a_model_that_always_thinks_long_soon_starts_with_the_long_limit(server):
    always(server, lambda body: chat_completion("", "length") if body["max_completion_tokens"] < 4096 else None)
    assert {each.label for each in complete(server, [RIGHT] * 12, in_turn=True)} == {"correct"}
    assert limits(server) == [512, 4096] * 4 + [4096] * 8


def test_a_response_has_the_long_limit_and_a_configured_one_is_kept(server):
    always(server, lambda body: chat_completion("It is", "length"))
    assert complete(server, prompt=Prompt("text"))[0].failure == "cut_off"
    assert complete(server, max_tokens=50)[0].failure == "no_verdict"
    assert limits(server) == [4096, 50, 50, 50]


def test_a_limit_in_the_options_is_the_only_one_sent_and_is_paced(server):
    launch, paced = counted_permits(9)
    always(server, lambda body: chat_completion("", "length"))
    assert (
        complete(server, prompt=Prompt("answer"), launch=launch, options={"max_tokens": 2000})[0].failure == "cut_off"
    )
    (body,) = server.bodies
    assert "max_completion_tokens" not in body and 2000 < paced[0] < 2500


@pytest.mark.parametrize(("fingerprint", "written", "first"), [("fp_ollama", 4, None), (None, 88, "cut_off")])
def test_a_server_that_ignores_the_limits_newer_name_is_sent_the_older(server, fingerprint, written, first):
    def reply(body):
        cut = written > body.get("max_tokens", written)
        choice = {"message": {"content": "Paris"}, "finish_reason": "length" if cut else "stop"}
        usage = {"prompt_tokens": 19, "completion_tokens": 5 if cut else written}
        return web.json_response({"choices": [choice], "usage": usage, "system_fingerprint": fingerprint})

    always(server, reply)
    completions = complete(server, [RIGHT] * 2, Prompt("text"), in_turn=True, max_tokens=5)
    assert [(each.failure, each.refused) for each in completions] == [(first, ())] * 2
    assert [body.get("max_tokens") for body in server.bodies] == [None, 5] + [5] * bool(first)


@pytest.mark.parametrize("refuses_older", [False, True])
def test_a_server_that_keeps_to_no_limit_still_serves(server, refuses_older):
    always(server, lambda body: providers.openai(400, "No") if refuses_older and "max_tokens" in body else None)
    # The stand-in always counts 10 tokens.
    assert [each.label for each in complete(server, [RIGHT] * 3, max_tokens=5)] == ["correct"] * 3


def test_thinking_that_is_only_in_the_total_is_counted(server):
    usage = {"prompt_tokens": 100, "completion_tokens": 6, "total_tokens": 406}
    always(server, lambda body: chat_completion(VERDICT, usage=usage))
    assert complete(server)[0].completion_tokens == 306


@pytest.mark.parametrize(
    "message",
    [
        {"content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": VERDICT}]},
        {"content": f"The response names it.\n{VERDICT}"},
        {"content": None, "reasoning_content": VERDICT},
    ],
)
def test_a_verdict_in_another_place_is_read_at_once(server, message):
    always(server, lambda body: chat_completion(None, message=message))
    assert complete(server)[0].label == "correct" and len(server.bodies) == 1


def test_a_choice_that_only_the_schema_made_the_model_write_is_no_verdict_and_is_not_asked_again(server):
    word = {"token": "correct", "logprob": -9.0, "top_logprobs": [{"token": "The", "logprob": -0.01}]}
    tokens = [{"token": '{"verdict": "'}, word, {"token": '"}'}]
    always(server, lambda body: chat_completion(VERDICT, logprobs={"content": tokens}))
    (completion,) = complete(server)
    assert (completion.failure, completion.label, completion.probabilities) == ("no_evidence", None, None)
    assert "(correct, incorrect) have 0.01%" in completion.error and len(server.bodies) == 1


# Addresses.


def record(server, reply=lambda request: None):
    """Gives the path, query and keys of each request."""
    seen = []

    async def fault(request, body):
        seen.append((request.path_qs, request.headers.get("api-key"), request.headers.get("Authorization")))
        return reply(request)

    server.fault = fault
    return seen


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_azures_address_keeps_its_version_and_gets_its_header(server, ending):
    seen, path = record(server), "/openai/deployments/judge"
    url = f"{server.url.removesuffix('/v1')}{path}{ending}?api-version=2025-04-01-preview"
    assert complete(server, base_url=url, launch=WITH_KEY)[0].label == "correct"
    assert seen == [(f"{path}/chat/completions?api-version=2025-04-01-preview", KEY, f"Bearer {KEY}")]
    assert redact(url) == url


@pytest.mark.parametrize("query", [f"key={KEY}", f"api-version=2024-10-21&api-key={KEY}", f"api-version={KEY * 2}"])
def test_a_key_in_the_query_is_refused_and_never_shown(server, query):
    url = f"{server.url}?{query}"
    with pytest.raises(ValidationError, match="no login or query"):
        ModelConfig(engine="openai", model="m", base_url=url)
    # As when it comes from OPENAI_BASE_URL.
    with pytest.raises(ModelError, match="no query"):
        OpenAIEngine(Launch(ModelConfig(engine="openai", model="m").model_copy(update={"base_url": url})))
    assert KEY not in redact(url)


@pytest.mark.parametrize(("path", "hinted"), [("/api", True), ("/v1", False)])
def test_an_address_without_its_version_is_named_as_a_cause_of_a_404(server, path, hinted):
    always(server, lambda body: web.Response(status=404, text="404 page not found"))
    with pytest.raises(ModelError, match="404 page not found") as raised:
        complete(server, base_url=server.url.removesuffix("/v1") + path)
    assert ("ends in /v1" in str(raised.value)) == hinted


@pytest.mark.parametrize("status", [301, 302])
def test_a_server_that_has_moved_names_its_new_address(server, status):
    record(server, lambda _: web.Response(status=status, headers={"Location": "/v2/chat/completions"}))
    with pytest.raises(ModelError, match=f"redirects to {server.url.removesuffix('/v1')}/v2 .*base_url"):
        complete(server)


@pytest.mark.parametrize("status", [307, 308])
def test_a_redirect_that_keeps_the_body_is_followed_but_takes_no_key_elsewhere(server, status):
    with Server() as other:
        seen = record(other)
        record(server, lambda _: web.Response(status=status, headers={"Location": f"{other.url}/chat/completions"}))
        (completion,) = complete(server, base_url=f"{server.url}?api-version=preview", launch=WITH_KEY)
    assert completion.label == "correct" and seen == [("/v1/chat/completions", None, None)]
    assert other.bodies == server.bodies
