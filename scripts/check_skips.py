"""Refuse skipped tests, but for absent hardware. Usage: check_skips.py JUNIT.xml"""

import sys
from collections.abc import Iterator
from xml.etree import ElementTree

EXCUSE = "absent hardware:"
# A cmocka program that skips a test still exits with 0, so only its output tells.
CMOCKA_SKIP = "[  SKIPPED ]"


def findings(report: str) -> Iterator[str]:
    for case in ElementTree.parse(report).iter("testcase"):
        reasons = [f"{skip.get('message', '')} {skip.text or ''}" for skip in case.iter("skipped")]
        output = "".join(case.itertext())
        if CMOCKA_SKIP in output:
            reasons.append(output)
        for reason in reasons:
            if EXCUSE not in reason:
                yield f"{case.get('name')} was skipped, and not for '{EXCUSE} ...': {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(findings(sys.argv[1])) or None)
