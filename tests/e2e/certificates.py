"""Self-signed certificates."""

from pathlib import Path

from harness import run

_ELLIPTIC = ("ec", "-pkeyopt", "ec_paramgen_curve:P-256")


def issue(
    certificate: Path, key: Path, host: str = "127.0.0.1", kind: tuple[str, ...] = _ELLIPTIC
) -> None:
    """Writes both files. `kind` is what follows OpenSSL's -newkey."""
    request = ["openssl", "req", "-x509", "-newkey", *kind, "-nodes", "-subj", f"/CN={host}"]
    made = run(*request, "-out", certificate, "-keyout", key)
    assert made.returncode == 0, made.stderr
