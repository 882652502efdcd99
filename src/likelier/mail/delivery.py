"""``likelier-filter``: one delivery, with bogofilter's flags, header and exit codes.

An agent takes exit code 1 for ham, which is also Python's for a crash. So all that can fail, imports
included, happens inside ``main``.
"""

import os
import sys

_ERROR = 3
_CODES = {"spam": 0, "ham": 1, "unsure": 2}
_LONG = {
    "passthrough": "p", "ham-true": "e", "update-as-scored": "u", "register-spam": "s",
    "register-ham": "n", "unregister-spam": "S", "unregister-nonspam": "N", "bogofilter-dir=": "d",
    "classify-mbox": "M", "input-file=": "I", "terse": "t", "fixed-terse-format": "T", "verbosity": "v",
    "use-syslog": "l", "no-config-file": "C", "help": "h", "version": "V",
    "db=": "db", "lost-ham=": "lost_ham", "missed-spam=": "missed_spam", "unsure=": "unsure",
}  # fmt: skip
_USAGE = """\
Usage: likelier-filter [OPTIONS] < message

Judges one message. The exit code is 0 for spam, 1 for ham, 2 for unsure and 3 for an error.

  -p        Pass the message through, with an X-Bogosity header.
  -e        Exit with 0 for any verdict.
  -u        Learn the message under its verdict, unless that is unsure.
  -s, -n    Learn the message, or an mbox, as spam or as ham.
  -S, -N    Forget it, if it was learnt as spam or as ham.
  -d DIR    The store's folder; --db FILE names the store itself.
  -I FILE   Read this, not standard input.
  -M        Judge each message of an mbox.
  -v        Print the header; -t, -T and -TT print shorter forms.
  --lost-ham 9, --missed-spam 1, --unsure 0.2
            What each costs.
"""


def main() -> None:
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except BaseException as error:
        code = _ERROR
        try:
            os.write(
                2, f"likelier-filter: {error or type(error).__name__}\n".encode(errors="replace")
            )
            sys.stdout.flush()
        finally:
            os._exit(code)
    os._exit(code)  # Tidying up the interpreter would take a tenth of a delivery's time.


def _flags(arguments: list[str]) -> dict[str, list[str]]:
    import getopt

    pairs, rest = getopt.gnu_getopt(arguments, "peusnSNd:MI:tTvlChV", list(_LONG))
    if rest:
        raise ValueError(f"The message goes to standard input, not in {rest[0]!r}. See --help.")
    names, flags = (
        {f"--{name.rstrip('=')}": own for name, own in _LONG.items()},
        dict[str, list[str]](),
    )
    for name, value in pairs:
        flags.setdefault(names.get(name, name[1:]), []).append(value)
    if {"s", "n"} <= flags.keys() or ("u" in flags and flags.keys() & set("snSN")):
        raise ValueError("Give only one of -s, -n and -u.")
    return flags


def run(arguments: list[str]) -> int:
    from pathlib import Path

    from likelier import __version__
    from likelier.mail.messages import with_verdict

    write = sys.stdout.buffer.write
    try:
        flags = _flags(arguments)
    except Exception:
        if not sys.stdin.isatty() and any(own[:1] == "-" and "p" in own[:6] for own in arguments):
            write(with_verdict(sys.stdin.buffer.read(), None))
        raise
    if flags.keys() & {"h", "V"}:
        write((_USAGE if "h" in flags else f"likelier-filter version {__version__}\n").encode())
        return 0
    raw = Path(flags["I"][-1]).read_bytes() if "I" in flags else sys.stdin.buffer.read()
    try:
        code, output = _handled(flags, raw, __version__)
    except BaseException:
        if "p" in flags:  # For an agent that pays no heed to the exit code.
            write(with_verdict(raw, None))
        raise
    write(output)
    return code


def _handled(flags: dict[str, list[str]], raw: bytes, version: str) -> tuple[int, bytes]:
    from likelier.core.errors import check_number
    from likelier.mail.calibration import Losses
    from likelier.mail.judging import judged
    from likelier.mail.learning import forget, learn
    from likelier.mail.messages import with_verdict
    from likelier.mail.store import store_path

    named = flags.get("db") or flags.get("d")
    path = store_path(named[-1] if named else None, is_folder="db" not in flags)
    losses = Losses(
        **{own: check_number(own, float(flags[own][-1])) for own in Losses._fields if own in flags}
    )
    registers, mail = flags.keys() & set("snSN"), [raw]
    if "M" in flags or (registers and "p" not in flags):
        from io import BytesIO

        from likelier.mail.mailboxes import in_stream

        mail = [own for _, own in in_stream(BytesIO(raw), "-")]
    if flags.keys() & {"s", "n"}:  # Learning a message under the other label moves it.
        learn(path, [(int("s" in flags), own) for own in mail if own.strip()])
    elif registers:
        label = None if len(registers) > 1 else int("S" in flags)
        if unknown := forget(path, [(label, own) for own in mail])["unknown"]:
            print(
                f"likelier-filter: changed nothing for {unknown} never trained as that.",
                file=sys.stderr,
            )
    if registers and "p" not in flags:
        return 0, b""
    if not path.exists():
        print(f"likelier-filter: unsure, since there is no store at {path}.", file=sys.stderr)
    verdicts, output = list(judged(path, [("-", own) for own in mail], losses)), []
    for own, (_, verdict, p_spam) in zip(mail, verdicts, strict=True):
        field = f"X-Bogosity: {verdict.title()}, tests=bogofilter, spamicity={p_spam:.6f}"
        field += f", version={version}"
        output.append(
            with_verdict(own, field.encode())
            if "p" in flags
            else _line(flags, field, verdict, p_spam)
        )
    if "u" in flags:
        sure = zip((own.verdict for own in verdicts), mail, strict=True)
        learn(
            path,
            [(int(verdict == "spam"), own) for verdict, own in sure if verdict != "unsure"],
            relabel=False,
        )
    return 0 if "e" in flags or len(mail) != 1 else _CODES[verdicts[0].verdict], b"".join(output)


def _line(flags: dict[str, list[str]], field: str, verdict: str, p_spam: float) -> bytes:
    if "T" in flags:
        return (
            f"{p_spam:.16f}\n" if flags["T"][1:] else f"{verdict[0].upper()} {p_spam:.6g}\n"
        ).encode()
    if "t" in flags:
        return f"{'YNU'[_CODES[verdict]]} {p_spam:.6f}\n".encode()
    return f"{field}\n".encode() * ("v" in flags)
