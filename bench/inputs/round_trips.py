"""Something for python3 to run: a parser, JSON, regular expressions and compression."""

import argparse
import ast
import inspect
import json
import re
import zlib
from collections import Counter

source = inspect.getsource(argparse)
for _ in range(30):
    text = ast.unparse(ast.parse(source))
    words = Counter(re.findall(r"\w+", text))
    packed = zlib.compress(json.dumps(words, indent=1).encode())
    assert json.loads(zlib.decompress(packed)) == words
