"""The inner loop of DTW: a slanted front of cells crossing a strip of the table's rows.

The cells of an anti-diagonal do not depend on each other, so the front is one vector, held in
registers. No compiler finds that in a plain loop, so it is written as LLVM vector operations,
which become NEON, AVX or scalar code as the processor allows.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32


def _cross_strip(
    _typing: Any, strip: Any, backwards: Any, edge: Any, fronts: Any, plan: Any, euclidean: Any
) -> Any:
    """With `plan` = (steps, stride): lane k of the front at step t is row k, column t - k.

    `strip` is (features, LANES). `backwards` is the other series, last point first, with LANES
    infinite points at each end. `edge[LANES + j]` holds column j of the row above, and is left
    holding the strip's last row. The front at step t is written to `fronts[t * stride]`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, columns, above, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:4], arguments, strict=False)
        )
        steps, stride = cgutils.unpack_tuple(builder, arguments[4])
        features, width = cgutils.unpack_tuple(builder, columns.shape)
        index, lane = steps.type, ir.IntType(32)
        vector = ir.VectorType(context.get_value_type(edge.dtype), LANES)
        sqrt = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(vector, [vector]),
            f"llvm.sqrt.v{LANES}f{edge.dtype.bitwidth}",
        )

        def vector_at(array: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [offset]), vector.as_pointer())

        def row_above(front: Any, column: Any) -> Any:
            value = builder.load(builder.gep(above.data, [builder.add(column, index(LANES))]))
            entering = builder.insert_element(vector(None), value, lane(0))
            order = ir.VectorType(lane, LANES)([LANES, *range(LANES - 1)])
            return builder.shuffle_vector(front, entering, order)

        def least(x: Any, y: Any) -> Any:
            return builder.select(builder.fcmp_ordered("<", x, y), x, y)

        def cost_at(step: Any) -> Any:
            start = builder.sub(builder.sub(width, index(LANES + 1)), step)
            cost = cgutils.alloca_once_value(builder, vector(None))
            with cgutils.for_range(builder, features) as feature:
                here = vector_at(rows, builder.mul(feature.index, index(LANES)))
                there = vector_at(columns, builder.add(builder.mul(feature.index, width), start))
                gap = builder.fsub(builder.load(here, align=4), builder.load(there, align=4))
                square = builder.fmul(gap, gap, flags=["contract"])
                builder.store(builder.fadd(builder.load(cost), square, flags=["contract"]), cost)
            with builder.if_then(arguments[5]):
                builder.store(builder.call(sqrt, [builder.load(cost)]), cost)
            return builder.load(cost)

        blocked = vector([float("inf")] * LANES)
        left = cgutils.alloca_once_value(builder, blocked)
        corner = cgutils.alloca_once_value(builder, row_above(blocked, index(-1)))
        with cgutils.for_range(builder, steps) as step:
            up = row_above(builder.load(left), step.index)
            best = least(least(builder.load(left), builder.load(corner)), up)
            front = builder.fadd(best, cost_at(step.index))
            builder.store(up, corner)
            builder.store(front, left)
            leaving = builder.gep(above.data, [builder.add(step.index, index(1))])
            builder.store(builder.extract_element(front, lane(LANES - 1)), leaving)
            offset = builder.mul(builder.mul(step.index, stride), index(LANES))
            builder.store(front, vector_at(out, offset), align=4)

    pair = types.UniTuple(types.intp, 2)
    return types.void(strip, backwards, edge, fronts, pair, types.boolean), generate


cross_strip = intrinsic(_cross_strip)
