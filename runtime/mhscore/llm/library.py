"""The only place that imports llama.cpp."""

import ctypes

from mhscore.errors import MhscoreError

try:
    import llama_cpp as llama
    from llama_cpp.llama_chat_format import Jinja2ChatFormatter
except ModuleNotFoundError:
    raise MhscoreError('Language models need the llm extra; in the mhscore folder, run: pip install ".[llm]"') from None
except (OSError, RuntimeError):
    raise MhscoreError("llama.cpp's library does not load on this machine; reinstall llama-cpp-python here.") from None

__all__ = ["Jinja2ChatFormatter", "llama"]

# Its log can quote a prompt. A callback written in Python would swallow Ctrl-C, so a harmless C function takes it.
_SILENCE = ctypes.cast(ctypes.CDLL(None).getpid, llama.llama_log_callback)
llama.llama_log_set(_SILENCE, None)
llama.llama_backend_init()
