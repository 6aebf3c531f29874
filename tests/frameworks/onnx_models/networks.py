"""Small whole models, each around one feature of the format. They are the fixtures too."""

from dataclasses import replace

import numpy as np

from .case import Case, Stored, floats, integers, normal, parsed, weights


def residual() -> Case:
    text = """g (float[batch, 3, height, width] image) => (float[batch, 5] scores) {
      a = Conv<pads = [1, 1, 1, 1], strides = [2, 2]>(image, stem)
      b = BatchNormalization(a, scale, offset, mean, variance)
      c = Relu(b)
      d = MaxPool<kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2], ceil_mode = 1>(c)
      e = Conv<group = 8, auto_pad = "SAME_UPPER">(d, depthwise, offset)
      f = Clip<min = 0.0, max = 6.0>(e)
      squeezed = GlobalAveragePool(f)
      gate = HardSigmoid(squeezed)
      g = Mul(f, gate)
      h = Add(d, g)
      twice = Constant<value = float[4] {1, 1, 2, 2}>()
      i = Resize(h, twice)
      j = Concat<axis = 1>(i, i)
      k = GlobalAveragePool(j)
      l = Flatten(k)
      scores = Gemm<transB = 1>(l, head, bias)
    }"""
    calls = [{"image": normal(2, 3, 12, 10)}, {"image": normal(1, 3, 9, 15)}]
    statistics = {
        "scale": weights(8),
        "offset": weights(8, salt=2),
        "mean": weights(8, salt=3),
        "variance": Stored(normal(8) ** 2 + 0.5),
    }
    kernels = {
        "stem": weights(8, 3, 3, 3),
        "depthwise": weights(8, 1, 3, 3),
        "head": weights(5, 16),
        "bias": weights(5),
    }
    return parsed("residual", 10, text, *calls, **statistics, **kernels)


def encoder() -> Case:
    text = """g (int64[batch, time] tokens) => (float[batch, time, 8] encoded) {
      x = Gather(table, tokens)
      normal = local.Norm<epsilon = 0.01>(x, gain)
      sizes = Shape(x)
      front = Slice(sizes, zero, two)
      split = Concat<axis = 0>(front, heads)
      projected = MatMul(normal, mix)
      parts = Reshape(projected, split)
      q = Transpose<perm = [0, 2, 1, 3]>(parts)
      k = Transpose<perm = [0, 2, 3, 1]>(parts)
      scores = MatMul(q, k)
      shares = Softmax(scores)
      mixed = MatMul(shares, q)
      back = Transpose<perm = [0, 2, 1, 3]>(mixed)
      joined = Reshape(back, sizes)
      encoded = local.Norm(joined, gain)
    }
    <domain: "local", opset_import: ["": 17]>
    Norm <epsilon: float = 0.5> (x, gain) => (y) {
      mean = ReduceMean<axes = [-1]>(x)
      centred = Sub(x, mean)
      two = Constant<value_float = 2.0>()
      squares = Pow(centred, two)
      variance = ReduceMean<axes = [-1]>(squares)
      small = Constant<value_float: float = @epsilon>()
      padded = Add(variance, small)
      deviation = Sqrt(padded)
      unit = Div(centred, deviation)
      y = Mul(unit, gain)
    }"""
    calls = [{"tokens": np.arange(batch * time).reshape(batch, time) % 11} for batch, time in [(2, 5), (1, 1), (1, 13)]]
    sizes = {"zero": integers(0), "two": integers(2), "heads": integers(2, 4)}
    return parsed("encoder", 17, text, *calls, table=weights(11, 8), gain=weights(8), mix=weights(8, 8), **sizes)


def recurrent() -> Case:
    text = """g (float[time, batch, 4] x, int32[batch] lengths)
        => (float[?, ?, ?, ?] y, float[?, ?, ?] h, float[?, ?, ?] c) {
      both, , c = LSTM<hidden_size = 3, direction = "bidirectional">(x, w, r, b, lengths)
      summed = ReduceMean<axes = [1], keepdims = 0>(both)
      y, h = GRU<hidden_size = 2, linear_before_reset = 1>(summed, gru_w, gru_r, gru_b)
    }"""
    tables = {"w": weights(2, 12, 4), "r": weights(2, 12, 3), "b": weights(2, 24)}
    tables |= {"gru_w": weights(1, 6, 3), "gru_r": weights(1, 6, 2), "gru_b": weights(1, 12)}
    return parsed("recurrent", 14, text, {"x": normal(6, 2, 4), "lengths": np.array([6, 3], np.int32)}, **tables)


def peepholes() -> Case:
    text = """g (float[4, 2, 4] x) => (float[4, 1, 2, 3] y) {
      y = LSTM<hidden_size = 3, clip = 0.7, activations = ["Sigmoid", "Tanh", "Softsign"]>(x, w, r, , , , , p)
    }"""
    return parsed(
        "peepholes", 14, text, {"x": normal(4, 2, 4)}, w=weights(1, 12, 4), r=weights(1, 12, 3), p=weights(1, 9)
    )


def scan() -> Case:
    text = """g (float[3] first, float[3, time] x) => (float[3] last, float[3, time] all) {
      last, all = Scan<num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
                       scan_output_axes = [1], scan_output_directions = [1],
                       body = step (float[3] state, float[3] column) => (float[3] next, float[3] shown) {
        mixed = MatMul(state, mix)
        next = Add(mixed, column)
        shown = Tanh(next)
      }>(first, x)
    }"""
    calls = [{"first": normal(3), "x": normal(3, time)} for time in [4, 1]]
    return parsed("scan", 16, text, *calls, mix=weights(3, 3))


def loop() -> Case:
    """Its length depends on data, its carried value grows, and a branch in it reads from two graphs up."""
    text = """g (float[2] x, float limit) => (float[?] grown, float[?] sums) {
      yes = Constant<value = bool {1}>()
      grown, sums = Loop<body = round (int64 number, bool going, float[?] so_far)
          => (bool goes_on, float[?] longer, float sum) {
        two = Constant<value_int = 2>()
        odd = Mod(number, two)
        is_odd = Cast<to = 9>(odd)
        more = If<then_branch = a () => (float[?] p) { p = Abs(x) },
                  else_branch = b () => (float[?] q) { q = Mul(so_far, so_far) }>(is_odd)
        longer = Concat<axis = 0>(so_far, more)
        sum = ReduceL1<keepdims = 0>(longer)
        goes_on = Less(sum, limit)
      }>("", yes, x)
    }"""
    calls = [{"x": np.array([0.5, -0.9], np.float32), "limit": np.array(limit, np.float32)} for limit in [9, 0]]
    return parsed("loop", 16, text, *calls)


def sequences() -> Case:
    text = """g (float[rows, 4] x, int64 place) => (float[?, ?] joined, float[?, ?, ?] stacked, int64 count) {
      parts = SplitToSequence<axis = 1>(x, sizes)
      item = SequenceAt(parts, place)
      doubled = Add(item, item)
      longer = SequenceInsert(parts, doubled, place)
      shorter = SequenceErase(longer)
      joined = ConcatFromSequence<axis = -1>(shorter)
      each = SplitToSequence<keepdims = 0>(x)
      count = SequenceLength(each)
      none = SequenceEmpty()
      filled = Loop<body = round (int64 number, bool going, seq(float) so_far) => (bool goes_on, seq(float) more) {
        goes_on = Identity(going)
        row = SequenceAt(each, number)
        scaled = Mul(x, row)
        more = SequenceInsert(so_far, scaled)
      }>(count, "", none)
      stacked = ConcatFromSequence<axis = 1, new_axis = 1>(filled)
    }"""
    calls = [{"x": normal(rows, 4), "place": np.array(place)} for rows, place in [(3, -2), (2, 1)]]
    return parsed("sequences", 16, text, *calls, sizes=integers(1, 2, 1))


def late_operands() -> Case:
    """The axes are an input, and the rank after the branch depends on the batch's size."""
    text = """g (float[batch, 3, 4] x, int64[1] axes) => (float[] sums, float[] shares) {
      sums = ReduceSum<keepdims = 0>(x, axes)
      batch = Shape<end = 1>(x)
      is_one = Equal(batch, one)
      least = If<then_branch = a () => (float[] p) { p = Squeeze(x) },
                 else_branch = b () => (float[] q) { q = Identity(x) }>(is_one)
      turned = Transpose(least)
      shares = Softmax(turned)
    }"""
    calls = [{"x": normal(batch, 3, 4), "axes": np.array([axis])} for batch, axis in [(2, 1), (2, -1), (1, 0)]]
    return parsed("late-operands", 16, text, *calls, one=integers(1))


def integer_arithmetic() -> Case:
    """Intermediate sums and squares overflow the dtype."""
    text = """g (int32[4] x, int64[6] times, int64[4] powers)
        => (int32 norm, int32 log_sum, int32 total, int64 mean, int64[4] raised) {
      norm = ReduceL2<keepdims = 0>(x)
      log_sum = ReduceLogSum<keepdims = 0>(x)
      total = ReduceSum<keepdims = 0>(x)
      mean = ReduceMean<keepdims = 0>(times)
      raised = Pow(bases, powers)
    }"""
    call = {
        "x": np.array([9, 8, 7, 6], np.int32) * 10**8,
        "times": np.arange(6) * 2**20 + 3 * 2**59,
        "powers": np.array([-3, -2, -1, 3]),
    }
    return parsed("integer-arithmetic", 17, text, call, bases=integers(-1, -1, 5, -2))


def resampling() -> Case:
    text = """g (float[1, 1, height, width] x, uint8[1, 1, 2, 3] pixels)
        => (float[] aligned, float[] smoothed, float[] kept, float[] unpooled, uint8[] doubled, uint8[] shrunk) {
      aligned = Resize<mode = "linear", coordinate_transformation_mode = "align_corners">(x, "", shrinking)
      smoothed = Resize<mode = "cubic", coordinate_transformation_mode = "align_corners", antialias = 1>(
        x, "", shrinking)
      kept = Resize<mode = "linear">(x, "", slight)
      maxima, indices = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)
      sizes = Shape(x)
      unpooled = MaxUnpool<kernel_shape = [2, 2], strides = [2, 2]>(maxima, indices, sizes)
      doubled = Resize<mode = "linear">(pixels, "", twice)
      shrunk = Resize<mode = "linear", antialias = 1>(pixels, "", shrinking)
    }"""
    pixels = np.array([[[[7, 250, 33], [128, 1, 90]]]], np.uint8)
    calls = [{"x": normal(1, 1, *sizes), "pixels": pixels} for sizes in [(5, 7), (4, 11)]]
    scales = {"shrinking": floats(1, 1, 0.6, 0.7), "slight": floats(1, 1, 1.1, 1.1), "twice": floats(1, 1, 2, 2)}
    return parsed("resampling", 19, text, *calls, **scales)


def rare_operators() -> Case:
    text = """g (float[2, 3, 3] x, int64[rows, 3] voxels, double[1, 6, 1] signal) => (float[] volumes,
        int64[] distinct, int64[] firsts, int64[] inverse, float[] regions, double[] spectrum, float[] steps,
        float[] normalised, float[] means, float[] variances) {
      volumes = Det(x)
      distinct, firsts, inverse = Unique<axis = 0>(voxels)
      images = Unsqueeze(x, one)
      regions = MaxRoiPool<pooled_shape = [2, 2], spatial_scale = 0.5>(images, boxes)
      spectrum = DFT<onesided = 1>(signal)
      steps = GRU<hidden_size = 1, direction = "reverse", activations = ["Sigmoid", "ScaledTanh"],
                  activation_alpha = [1.5], activation_beta = [0.5]>(x, kernel, recurrent_kernel)
      normalised, means, variances = BatchNormalization<training_mode = 1>(x, scale, scale, scale, scale)
    }"""
    call = {
        "x": normal(2, 3, 3),
        "voxels": np.array([[1, 0, 2], [0, 5, 1], [1, 0, 2], [1, 0, -1], [0, 5, 1]]),
        "signal": normal(1, 6, 1).astype(float),
    }
    boxes = Stored(np.array([[1, 0, 1, 4, 3], [0, 3, 3, 9, 9]], np.float32))
    tables = {"kernel": weights(1, 3, 3), "recurrent_kernel": weights(1, 3, 1), "scale": weights(3)}
    return parsed("rare-operators", 17, text, call, one=integers(1), boxes=boxes, **tables)


def cached_attention() -> Case:
    """The queries are the last of each row's keys, and the rest of the cache is padding."""
    text = """g (float[2, 1, 2, 2] query, float[2, 1, 4, 2] cache, int64[2] lengths) => (float[] y) {
      y = Attention<is_causal = 1>(query, cache, cache, "", "", "", lengths)
    }"""
    call = {"query": normal(2, 1, 2, 2), "cache": normal(2, 1, 4, 2), "lengths": np.array([4, 3])}
    return parsed("cached-attention", 24, text, call)


def half_floats() -> Case:
    """In float16 the sum would round to 1, and its logarithm to 0."""
    text = """g (float16[3] x) => (float16 y) {
      powers = Exp(x)
      total = ReduceSum<keepdims = 0>(powers)
      y = Log(total)
    }"""
    return replace(parsed("half-floats", 17, text, {"x": np.array([0, -9, -9], np.float16)}), tolerance=2e-3)


def all_cases() -> list[Case]:
    structures = [residual(), encoder(), recurrent(), peepholes(), scan(), loop(), sequences(), late_operands()]
    corners = [integer_arithmetic(), resampling(), rare_operators(), cached_attention(), half_floats()]
    return structures + corners
