// Pairs of kernels that do the same work, one kindly and one not. Compare their counters.

// Neighbouring work-items read neighbouring floats, so every byte of a cache line is used.
kernel void copy_dense(global const float* in, global float* out) {
    const size_t i = get_global_id(0);
    out[i] = in[i];
}

// Each work-item reads one float of 16. Whole lines are fetched all the same: see FetchSize.
kernel void copy_strided(global const float* in, global float* out) {
    const size_t i = get_global_id(0);
    out[i] = in[16 * i];
}

// Reads rows and writes columns, so each lane writes a line of its own: see L2RequestsPerInst.
kernel void transpose_naive(global const float* in, global float* out) {
    const size_t x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);
    out[x * side + y] = in[y * side + x];
}

// Turns a tile of 32 x 32 in local memory, so that global memory is both read and written by rows.
void transpose_tile(global const float* in, global float* out, local float* tile, uint pitch) {
    const size_t x = get_local_id(0), side = get_global_size(0);
    const size_t left = 32 * get_group_id(0), top = 32 * get_group_id(1);
    for (size_t y = get_local_id(1); y < 32; y += get_local_size(1))
        tile[y * pitch + x] = in[(top + y) * side + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t y = get_local_id(1); y < 32; y += get_local_size(1))
        out[(left + y) * side + top + x] = tile[x * pitch + y];
}

// A column of this tile lies in a single one of the 32 banks: see LDSConflictsPerInst.
kernel void transpose_tiled(global const float* in, global float* out) {
    local float tile[32 * 32];
    transpose_tile(in, out, tile, 32);
}

// One spare float in each row spreads a column over all the banks.
kernel void transpose_padded(global const float* in, global float* out) {
    local float tile[32 * 33];
    transpose_tile(in, out, tile, 33);
}

float grow_or_shrink(float value, bool grow) {
    if (grow) {
        for (int i = 0; i < 16; ++i)
            value = 2 * value;
    } else {
        for (int i = 0; i < 16; ++i)
            value = value / 2;
    }
    return value;
}

// All 64 lanes of a wavefront take the same side.
kernel void branch_uniform(global const float* in, global float* out) {
    const size_t i = get_global_id(0);
    out[i] = grow_or_shrink(in[i], i / 64 % 2);
}

// Neighbours disagree, so a wavefront runs both sides with half its lanes idle: see VALUUtilization.
kernel void branch_divergent(global const float* in, global float* out) {
    const size_t i = get_global_id(0);
    out[i] = grow_or_shrink(in[i], i % 2);
}
