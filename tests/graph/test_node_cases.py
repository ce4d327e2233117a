"""ONNX's own node tests: with their sizes as numbers, and then as symbols."""

import collections
import warnings

import onnx
import pytest
from onnx.backend.test.case import node

from support import shapes


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        every = node.collect_testcases(None)
    return [case for case in every if all(opset.version >= 7 for opset in case.model.opset_import if not opset.domain)]


@pytest.mark.parametrize(("symbolic", "least_exact"), [(False, 0.96), (True, 0.9)])
def test_no_answer_is_wrong(cases, symbolic, least_exact):
    verdicts = collections.Counter()
    wrong = {}
    models, sizes = zip(*(shapes.prepared(case, symbolic) for case in cases), strict=True)
    for case, symbols, (result, message) in zip(cases, sizes, shapes.annotated_together(models), strict=True):
        try:
            assert not message.startswith("error"), message
            assert "no shape rule" not in message, message
            for output, expected in zip(result.graph.output, case.data_sets[0][1], strict=False):
                if output.type.HasField("sequence_type"):
                    for item in expected:
                        shapes.judge(output.type.sequence_type.elem_type, shapes.as_array(item), dict(symbols))
                elif expected is not None and not isinstance(expected, list):
                    verdicts[shapes.judge(output.type, shapes.as_array(expected), symbols)] += 1
        except (AssertionError, ZeroDivisionError) as error:
            wrong[case.name] = str(error)[:200]
    assert not wrong, "\n".join(f"{name}: {why}" for name, why in wrong.items())
    print(verdicts)
    assert verdicts.total() > 1700
    assert verdicts["exact"] >= least_exact * verdicts.total(), verdicts


def test_every_operator_of_the_standard_has_a_rule():
    for schema in onnx.defs.get_all_schemas():
        graph = onnx.helper.make_graph(
            [onnx.helper.make_node(schema.name, [], ["y"], domain=schema.domain)], "g", [], []
        )
        opsets = [onnx.helper.make_opsetid(schema.domain, max(schema.since_version, 7))]
        assert "no shape rule" not in shapes.annotated(onnx.helper.make_model(graph, opset_imports=opsets))[1].stderr
