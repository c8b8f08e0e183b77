"""The only place that imports llama.cpp."""

from mhscore.errors import MhscoreError

try:
    import llama_cpp as llama
    from llama_cpp.llama_chat_format import Jinja2ChatFormatter
except ModuleNotFoundError:
    raise MhscoreError('Language models need the llm extra; in the mhscore folder, run: pip install ".[llm]"') from None

__all__ = ["Jinja2ChatFormatter", "llama"]

# Its log can quote a prompt.
_SILENCE = llama.llama_log_callback(lambda *_: None)
llama.llama_log_set(_SILENCE, None)
llama.llama_backend_init()
