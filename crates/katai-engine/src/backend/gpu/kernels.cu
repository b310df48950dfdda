// The kernels of launch.rs, except the products, which are cuBLAS's. NVRTC compiles them with no headers.
// An f16 is only ever stored: pairs of them travel as one 32-bit word, and all arithmetic is f32.

typedef unsigned int u32;

struct Sizes {
    u32 rows, width, depth, setting, narrow_in, narrow_out;
};

#define KERNEL(name)                                                                                      \
    extern "C" __global__ void __launch_bounds__(128)                                                     \
        name(void* __restrict__ out, const void* __restrict__ a, const float4* __restrict__ b,            \
             const float4* __restrict__ c, const u32* __restrict__ indices, Sizes sizes)
#define INLINE __device__ __forceinline__

INLINE u32 pack(float low, float high) {
    u32 pair;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

INLINE float2 unpack(u32 pair) {
    float2 both;
    asm("{ .reg .b16 low, high; mov.b32 {low, high}, %2; cvt.f32.f16 %0, low; cvt.f32.f16 %1, high; }"
        : "=f"(both.x), "=f"(both.y) : "r"(pair));
    return both;
}

// sum (16 x 8) += left (16 x 16) × right (16 x 8), spread over a warp.
INLINE void multiply(float (&sum)[4], const u32 (&left)[4], u32 upper, u32 lower) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(upper), "r"(lower));
}

// Four 8 x 8 blocks from shared memory. Each lane names one row: lanes 0 to 7 those of the first block.
template <bool TRANSPOSED>
INLINE void load_blocks(u32 (&blocks)[4], const uint4* row) {
    u32 address = (u32)__cvta_generic_to_shared(row);
    if (TRANSPOSED) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(blocks[0]), "=r"(blocks[1]), "=r"(blocks[2]), "=r"(blocks[3]) : "r"(address) : "memory");
    } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(blocks[0]), "=r"(blocks[1]), "=r"(blocks[2]), "=r"(blocks[3]) : "r"(address) : "memory");
    }
}

// Four values at a time, at either precision.

INLINE float4 load(const void* from, size_t at, bool narrow) {
    if (!narrow) return ((const float4*)from)[at];
    uint2 pairs = ((const uint2*)from)[at];
    float2 low = unpack(pairs.x), high = unpack(pairs.y);
    return make_float4(low.x, low.y, high.x, high.y);
}

INLINE void store(void* to, size_t at, bool narrow, float4 v) {
    if (narrow) ((uint2*)to)[at] = make_uint2(pack(v.x, v.y), pack(v.z, v.w));
    else ((float4*)to)[at] = v;
}

INLINE float4 splat(float x) { return make_float4(x, x, x, x); }
INLINE float4 operator+(float4 l, float4 r) { return make_float4(l.x + r.x, l.y + r.y, l.z + r.z, l.w + r.w); }
INLINE float4 operator-(float4 l, float4 r) { return make_float4(l.x - r.x, l.y - r.y, l.z - r.z, l.w - r.w); }
INLINE float4 operator*(float4 l, float4 r) { return make_float4(l.x * r.x, l.y * r.y, l.z * r.z, l.w * r.w); }

// These give each row a warp.

INLINE size_t own_row() { return blockIdx.x * 4 + threadIdx.x / 32; }
#define ALONG_ROW(i, count) _Pragma("unroll 4") for (u32 i = threadIdx.x % 32; i < (count); i += 32)

KERNEL(select_rows) {
    size_t row = own_row(), width = sizes.width / 4;
    ALONG_ROW(i, width) store(out, row * width + i, sizes.narrow_out, load(a, indices[row] * width + i, sizes.narrow_in));
}

KERNEL(add) {
    size_t row = own_row(), width = sizes.width / 4;
    ALONG_ROW(i, width) {
        store(out, row * width + i, false, load(out, row * width + i, false) + load(a, row * (sizes.depth / 4) + i, false));
    }
}

INLINE float warp_sum(float4 part) {
    float sum = part.x + part.y + part.z + part.w;
    for (int apart = 16; apart; apart /= 2) sum += __shfl_xor_sync(~0u, sum, apart);
    return sum;
}

KERNEL(layer_norm) {
    size_t width = sizes.width / 4, start = own_row() * width;
    const float4* x = (const float4*)a + start;
    float4 sum = splat(0), squares = splat(0);
    ALONG_ROW(i, width) sum = sum + x[i];
    float4 mean = splat(warp_sum(sum) / sizes.width);
    ALONG_ROW(i, width) squares = squares + (x[i] - mean) * (x[i] - mean);
    float4 factor = splat(rsqrtf(warp_sum(squares) / sizes.width + __uint_as_float(sizes.setting)));
    ALONG_ROW(i, width) store(out, start + i, sizes.narrow_out, (x[i] - mean) * factor * b[i] + c[i]);
}

enum Activation { IDENTITY, RELU, GELU, GEGLU };

INLINE float activated(float x, u32 activation) {
    if (activation == IDENTITY) return x;
    return activation == RELU ? fmaxf(x, 0) : 0.5f * x * (1 + erff(x * 0.70710678f));
}

KERNEL(activate) {
    size_t row = own_row(), width = sizes.width / 4, start = row * (sizes.depth / 4);
    u32 how = sizes.setting;
    ALONG_ROW(i, width) {
        float4 x = load(a, start + i, true) + b[i];
        x = make_float4(activated(x.x, how), activated(x.y, how), activated(x.z, how), activated(x.w, how));
        if (how == GEGLU) x = x * (load(a, start + width + i, true) + b[width + i]);
        store(out, row * width + i, true, x);
    }
}

KERNEL(rotate) {
    size_t row = own_row();
    u32 half = sizes.depth / 8;
    // Queries and keys are two thirds of the row, and each turn moves two vectors of them.
    ALONG_ROW(pair, sizes.width / 12) {
        size_t at = row * (sizes.width / 4) + pair / half * 2 * half + pair % half;
        u32 angle = indices[row] * 2 * half + pair % half;
        float4 first = load(out, at, true), second = load(out, at + half, true);
        float4 cosine = load(a, angle, false), sine = b[angle];
        store(out, at, true, first * cosine + second * sine);
        store(out, at + half, true, second * cosine - first * sine);
    }
}

struct Tile {
    u32 first_row, first_out, count, first_key, end_key, window;
};

// A block attends for one head of one tile, 64 keys at a time, with a running softmax. Each warp has 16 queries, and
// each lane two of those, 8 apart, which it shares with the three lanes beside it.
template <int HEAD>
INLINE void attend(u32* out, const uint4* qkv, const u32* indices, Sizes sizes) {
    // A uint4 is eight values. One more for each row keeps the rows in different memory banks.
    constexpr int CHUNKS = HEAD / 8, FETCHES = 64 * CHUNKS / 128;
    constexpr float MASKED = -1e30f;
    __shared__ uint4 keys[64][CHUNKS + 1], values[64][CHUNKS + 1];

    const Tile tile = ((const Tile*)(indices + sizes.rows))[blockIdx.x];
    if (tile.count == 0) return;
    const u32 lane = threadIdx.x % 32, quad = lane % 4, own = threadIdx.x / 32 * 16 + lane / 4;
    const size_t width = sizes.width / 8;
    qkv += tile.first_row * 3 * width + blockIdx.y * CHUNKS;

    u32 queries[HEAD / 16][4];
    int position[2];
#pragma unroll
    for (int r = 0; r < 2; r++) {
        position[r] = indices[tile.first_out + min(own + 8 * r, tile.count - 1)];
        const u32* query = (const u32*)(qkv + position[r] * 3 * width);
#pragma unroll
        for (int k = 0; k < HEAD / 16; k++) {
            queries[k][r] = query[8 * k + quad];
            queries[k][2 + r] = query[8 * k + 4 + quad];
        }
    }

    uint4 next_keys[FETCHES], next_values[FETCHES];
    auto fetch = [&](u32 first) {
#pragma unroll
        for (int f = 0; f < FETCHES; f++) {
            u32 i = threadIdx.x + 128 * f;
            const uint4* row = qkv + min(first + i / CHUNKS, tile.end_key - 1) * 3 * width + i % CHUNKS;
            next_keys[f] = row[width];
            next_values[f] = row[2 * width];
        }
    };
    fetch(tile.first_key);

    const float scale = 1.44269504f * rsqrtf((float)HEAD);
    float sums[CHUNKS][4] = {}, largest[2] = {MASKED / 2, MASKED / 2}, total[2] = {};
    for (u32 first = tile.first_key; first < tile.end_key; first += 64) {
        __syncthreads();
#pragma unroll
        for (int f = 0; f < FETCHES; f++) {
            u32 i = threadIdx.x + 128 * f;
            keys[i / CHUNKS][i % CHUNKS] = next_keys[f];
            values[i / CHUNKS][i % CHUNKS] = next_values[f];
        }
        __syncthreads();
        // Fetched now, so that the arithmetic hides the wait.
        if (first + 64 < tile.end_key) fetch(first + 64);

        float weights[8][4] = {};
        u32 blocks[4];
#pragma unroll
        for (int n = 0; n < 8; n++) {
#pragma unroll
            for (int k = 0; k < HEAD / 32; k++) {
                load_blocks<false>(blocks, &keys[8 * n + lane % 8][4 * k + lane / 8]);
                multiply(weights[n], queries[2 * k], blocks[0], blocks[1]);
                multiply(weights[n], queries[2 * k + 1], blocks[2], blocks[3]);
            }
        }

#pragma unroll
        for (int r = 0; r < 2; r++) {
            const int lowest = position[r] - (int)tile.window;
            const int highest = min(position[r] + (int)tile.window, (int)tile.end_key - 1);
            float now = largest[r];
#pragma unroll
            for (int i = 0; i < 16; i++) {
                const int key = first + i / 2 * 8 + 2 * quad + i % 2;
                float& weight = weights[i / 2][2 * r + i % 2];
                weight = key >= lowest && key <= highest ? weight * scale : MASKED;
                now = fmaxf(now, weight);
            }
            now = fmaxf(now, __shfl_xor_sync(~0u, now, 1));
            now = fmaxf(now, __shfl_xor_sync(~0u, now, 2));
            const float factor = exp2f(largest[r] - now);
            largest[r] = now;
            total[r] *= factor;
#pragma unroll
            for (int i = 0; i < 16; i++) {
                float& weight = weights[i / 2][2 * r + i % 2];
                weight = exp2f(weight - now);
                total[r] += weight;
            }
#pragma unroll
            for (int i = 0; i < 2 * CHUNKS; i++) sums[i / 2][2 * r + i % 2] *= factor;
        }

#pragma unroll
        for (int k = 0; k < 4; k++) {
            const float(&low)[4] = weights[2 * k], (&high)[4] = weights[2 * k + 1];
            const u32 left[4] = {pack(low[0], low[1]), pack(low[2], low[3]), pack(high[0], high[1]), pack(high[2], high[3])};
#pragma unroll
            for (int n = 0; n < HEAD / 16; n++) {
                load_blocks<true>(blocks, &values[16 * k + lane % 16][2 * n + lane / 16]);
                multiply(sums[2 * n], left, blocks[0], blocks[1]);
                multiply(sums[2 * n + 1], left, blocks[2], blocks[3]);
            }
        }
    }

#pragma unroll
    for (int r = 0; r < 2; r++) {
        total[r] += __shfl_xor_sync(~0u, total[r], 1);
        total[r] += __shfl_xor_sync(~0u, total[r], 2);
        if (own + 8 * r >= tile.count) continue;
        u32* row = out + ((tile.first_out + own + 8 * r) * width + blockIdx.y * CHUNKS) * 4;
        const float share = 1 / total[r];
#pragma unroll
        for (int n = 0; n < CHUNKS; n++) row[4 * n + quad] = pack(sums[n][2 * r] * share, sums[n][2 * r + 1] * share);
    }
}

KERNEL(attend32) { attend<32>((u32*)out, (const uint4*)a, indices, sizes); }
KERNEL(attend64) { attend<64>((u32*)out, (const uint4*)a, indices, sizes); }
