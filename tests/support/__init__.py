"""What the end-to-end tests share."""

import pytest

pytest.register_assert_rewrite("support.attune", "support.bounds", "support.programs")
