// The kernels of launch.rs, all at f32.

struct Sizes {
    rows: u32,
    width: u32,
    depth: u32,
    setting: u32,
}

@group(0) @binding(0) var<storage, read_write> out: array<vec4f>;
@group(0) @binding(1) var<storage, read> a: array<vec4f>;
@group(0) @binding(2) var<storage, read> b: array<vec4f>;
@group(0) @binding(3) var<storage, read> c: array<vec4f>;
@group(0) @binding(4) var<storage, read> indices: array<u32>;
@group(0) @binding(5) var<uniform> sizes: Sizes;

// These give each row a workgroup.

const ROW_THREADS = 64u;

@compute @workgroup_size(ROW_THREADS)
fn select_rows(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let width = sizes.width / 4;
    for (var i = thread; i < width; i += ROW_THREADS) {
        out[group.x * width + i] = a[indices[group.x] * width + i];
    }
}

@compute @workgroup_size(ROW_THREADS)
fn add(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let width = sizes.width / 4;
    for (var i = thread; i < width; i += ROW_THREADS) {
        out[group.x * width + i] += a[group.x * (sizes.depth / 4) + i];
    }
}

var<workgroup> parts: array<f32, ROW_THREADS>;

fn row_mean(thread: u32, part: vec4f) -> f32 {
    parts[thread] = dot(part, vec4f(1));
    workgroupBarrier();
    var total = 0.0;
    for (var i = 0u; i < ROW_THREADS; i++) {
        total += parts[i];
    }
    workgroupBarrier();
    return total / f32(sizes.width);
}

@compute @workgroup_size(ROW_THREADS)
fn norm(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let width = sizes.width / 4;
    let row = group.x * width;
    var sum = vec4f();
    for (var i = thread; i < width; i += ROW_THREADS) {
        sum += a[row + i];
    }
    let mean = row_mean(thread, sum);
    var squares = vec4f();
    for (var i = thread; i < width; i += ROW_THREADS) {
        let centred = a[row + i] - mean;
        squares += centred * centred;
    }
    let factor = inverseSqrt(row_mean(thread, squares) + bitcast<f32>(sizes.setting));
    for (var i = thread; i < width; i += ROW_THREADS) {
        out[row + i] = (a[row + i] - mean) * factor * b[i] + c[i];
    }
}

const RELU = 1u;
const GELU = 2u;
const GEGLU = 3u;

// WGSL has no erf. This is Abramowitz and Stegun's 7.1.26, good to 1.5e-7.
fn gelu(x: vec4f) -> vec4f {
    let z = abs(x) * 0.70710678;
    let t = 1 / (1 + 0.3275911 * z);
    let series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
    return 0.5 * (x + abs(x) * (1 - series * exp(-z * z)));
}

@compute @workgroup_size(ROW_THREADS)
fn activate(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let width = sizes.width / 4;
    let row = group.x * (sizes.depth / 4);
    for (var i = thread; i < width; i += ROW_THREADS) {
        var x = a[row + i] + b[i];
        switch sizes.setting {
            case RELU: { x = max(x, vec4f()); }
            case GELU: { x = gelu(x); }
            case GEGLU: { x = gelu(x) * (a[row + width + i] + b[width + i]); }
            default: {}
        }
        out[group.x * width + i] = x;
    }
}

@compute @workgroup_size(ROW_THREADS)
fn rotate(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let half = sizes.depth / 8;
    // Queries and keys are two thirds of the row, and each turn moves two vectors of them.
    for (var pair = thread; pair < sizes.width / 12; pair += ROW_THREADS) {
        let at = group.x * (sizes.width / 4) + pair / half * 2 * half + pair % half;
        let angle = indices[group.x] * 2 * half + pair % half;
        let first = out[at];
        let second = out[at + half];
        out[at] = first * a[angle] + second * b[angle];
        out[at + half] = second * a[angle] - first * b[angle];
    }
}

// sum + m × v, as nothing but fused multiply-adds.
fn accumulate(sum: vec4f, m: mat4x4f, v: vec4f) -> vec4f {
    return fma(m[3], v.wwww, fma(m[2], v.zzzz, fma(m[1], v.yyyy, fma(m[0], v.xxxx, sum))));
}

fn accumulate_each(sums: mat4x4f, m: mat4x4f, vs: mat4x4f) -> mat4x4f {
    return mat4x4f(
        accumulate(sums[0], m, vs[0]),
        accumulate(sums[1], m, vs[1]),
        accumulate(sums[2], m, vs[2]),
        accumulate(sums[3], m, vs[3]),
    );
}

// A workgroup makes 128 x 128 of a product, 16 deep at a time. Each thread keeps 8 x 8 of that in registers.
// `b` has a row for each input, padded to whole tiles.

override ADDS: bool = false;

var<workgroup> left: array<vec4f, 128 * 4>;
var<workgroup> right: array<vec4f, 16 * 32>;

fn left_rows(at: u32) -> mat4x4f {
    return mat4x4f(left[at], left[at + 64], left[at + 128], left[at + 192]);
}

fn right_rows(at: u32) -> mat4x4f {
    return mat4x4f(right[at], right[at + 32], right[at + 64], right[at + 96]);
}

fn store_rows(row: u32, column: u32, sums: mat4x4f) {
    let width = sizes.width / 4;
    if column < width {
        let at = row * width + column + vec4u(0, 16, 32, 48) * width;
        var total = sums;
        if ADDS {
            total += mat4x4f(out[at.x], out[at.y], out[at.z], out[at.w]);
        }
        out[at.x] = total[0];
        out[at.y] = total[1];
        out[at.z] = total[2];
        out[at.w] = total[3];
    }
}

@compute @workgroup_size(256)
fn product(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let depth = sizes.depth / 4;
    let stride = (sizes.width + 127) / 128 * 32;
    let x = thread % 16;
    let y = thread / 16;
    var from_a = (group.y * 128 + thread / 4) * depth + thread % 4;
    var from_b = thread / 32 * stride + group.x * 32 + thread % 32;
    var next = mat4x4f(a[from_a], a[from_a + 64 * depth], b[from_b], b[from_b + 8 * stride]);
    var upper_left = mat4x4f();
    var upper_right = mat4x4f();
    var lower_left = mat4x4f();
    var lower_right = mat4x4f();
    for (var k = 0u; k < depth; k += 4) {
        left[thread] = next[0];
        left[thread + 256] = next[1];
        right[thread] = next[2];
        right[thread + 256] = next[3];
        workgroupBarrier();
        // Fetched now, so that the arithmetic hides the wait.
        if k + 4 < depth {
            from_a += 4;
            from_b += 16 * stride;
            next = mat4x4f(a[from_a], a[from_a + 64 * depth], b[from_b], b[from_b + 8 * stride]);
        }
        for (var i = 0u; i < 4; i++) {
            let upper = left_rows(y * 4 + i);
            let lower = left_rows(256 + y * 4 + i);
            let first = right_rows(i * 128 + x);
            let second = right_rows(i * 128 + 16 + x);
            upper_left = accumulate_each(upper_left, first, upper);
            upper_right = accumulate_each(upper_right, second, upper);
            lower_left = accumulate_each(lower_left, first, lower);
            lower_right = accumulate_each(lower_right, second, lower);
        }
        workgroupBarrier();
    }
    let row = group.y * 128 + y;
    let column = group.x * 32 + x;
    store_rows(row, column, upper_left);
    store_rows(row, column + 16, upper_right);
    store_rows(row + 64, column, lower_left);
    store_rows(row + 64, column + 16, lower_right);
}

// A workgroup attends for one head of one tile, 32 keys at a time, with a running softmax. Each thread has four
// queries, 16 apart, and four keys, 8 apart. Odd strides keep threads out of each other's memory banks.

// A head's width, in vectors.
override HEAD: u32 = 16;
const MASKED = -1e30;

var<workgroup> keys: array<vec4f, 32 * 17>;
var<workgroup> values: array<vec4f, 32 * 16>;
var<workgroup> weights: array<vec4f, 64 * 9>;
var<workgroup> factors: array<f32, 64>;

fn value_rows(at: u32) -> mat4x4f {
    return mat4x4f(values[at], values[at + 128], values[at + 256], values[at + 384]);
}

fn rescaled(sums: mat4x4f, y: u32) -> mat4x4f {
    return mat4x4f(sums[0] * factors[y], sums[1] * factors[y + 16], sums[2] * factors[y + 32], sums[3] * factors[y + 48]);
}

fn masked(logits: vec4f, query: u32, key: vec4u, end: u32, window: u32) -> vec4f {
    let distance = select(vec4u(abs(vec4i(key) - i32(query))), vec4u(window + 1), key >= vec4u(end));
    return select(logits * inverseSqrt(f32(4 * HEAD)), vec4f(MASKED), distance > vec4u(window));
}

@compute @workgroup_size(128)
fn attend(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let tile = sizes.rows + group.x * 6;
    let first_out = indices[tile + 1];
    let count = indices[tile + 2];
    let end = indices[tile + 4];
    let window = indices[tile + 5];
    if count == 0 {
        return;
    }
    let width = sizes.width / 4;
    let start = indices[tile] * 3 * width + group.y * HEAD;
    let x = thread % 8;
    let y = thread / 8;
    let own = y + vec4u(0, 16, 32, 48);
    let listed = first_out + min(own, vec4u(count - 1));
    let position = vec4u(indices[listed.x], indices[listed.y], indices[listed.z], indices[listed.w]);
    let query = start + position * 3 * width;

    var low = mat4x4f();
    var high = mat4x4f();
    var largest = MASKED / 2;
    var total = 0.0;
    for (var first = indices[tile + 3]; first < end; first += 32) {
        for (var i = thread; i < 32 * HEAD; i += 128) {
            let at = start + min(first + i / HEAD, end - 1) * 3 * width + i % HEAD;
            keys[i / HEAD * 17 + i % HEAD] = a[at + width];
            values[i / HEAD * 16 + i % HEAD] = a[at + 2 * width];
        }
        workgroupBarrier();
        var logits = mat4x4f();
        for (var i = 0u; i < HEAD; i++) {
            let at = x * 17 + i;
            let four_keys = transpose(mat4x4f(keys[at], keys[at + 136], keys[at + 272], keys[at + 408]));
            let four_queries = mat4x4f(a[query.x + i], a[query.y + i], a[query.z + i], a[query.w + i]);
            logits = accumulate_each(logits, four_keys, four_queries);
        }
        let key = first + x + vec4u(0, 8, 16, 24);
        weights[own.x * 9 + x] = masked(logits[0], position.x, key, end, window);
        weights[own.y * 9 + x] = masked(logits[1], position.y, key, end, window);
        weights[own.z * 9 + x] = masked(logits[2], position.z, key, end, window);
        weights[own.w * 9 + x] = masked(logits[3], position.w, key, end, window);
        workgroupBarrier();
        if thread < 64 {
            var highest = vec4f(largest);
            for (var i = 0u; i < 8; i++) {
                highest = max(highest, weights[thread * 9 + i]);
            }
            let now = max(max(highest.x, highest.y), max(highest.z, highest.w));
            var sum = vec4f();
            for (var i = 0u; i < 8; i++) {
                let weight = exp(weights[thread * 9 + i] - now);
                weights[thread * 9 + i] = weight;
                sum += weight;
            }
            let factor = exp(largest - now);
            total = total * factor + dot(sum, vec4f(1));
            largest = now;
            factors[thread] = factor;
        }
        workgroupBarrier();
        low = rescaled(low, y);
        high = rescaled(high, y);
        for (var i = 0u; i < 8; i++) {
            let at = own * 9 + i;
            let four_weights = mat4x4f(weights[at.x], weights[at.y], weights[at.z], weights[at.w]);
            low = accumulate_each(low, value_rows(i * 16 + x), four_weights);
            if HEAD > 8 {
                high = accumulate_each(high, value_rows(i * 16 + 8 + x), four_weights);
            }
        }
        workgroupBarrier();
    }
    if thread < 64 {
        factors[thread] = 1 / total;
    }
    workgroupBarrier();
    var low_out = rescaled(low, y);
    var high_out = rescaled(high, y);
    for (var i = 0u; i < 4 && y + 16 * i < count; i++) {
        let at = (first_out + y + 16 * i) * width + group.y * HEAD + x;
        out[at] = low_out[i];
        if HEAD > 8 {
            out[at + 8] = high_out[i];
        }
    }
}
