// The transfers of a batch, whose bytes all travel in its table. A work-item owns four of them.

#define FOR_OWN_BYTES(i, bytes)                                                                              \
    for (size_t i = 4 * get_global_id(0), end = min((ulong)i + 4, bytes); i < end; i++)

__kernel void batch_write(__global uchar *buffer, ulong bytes) {
    const __global uchar *payload = batch_table + batch_row->payload;
    FOR_OWN_BYTES(i, bytes) {
        buffer[i] = payload[i];
    }
}

__kernel void batch_read(const __global uchar *buffer, ulong bytes) {
    __global uchar *payload = batch_table + batch_row->payload;
    FOR_OWN_BYTES(i, bytes) {
        payload[i] = buffer[i];
    }
}

__kernel void batch_zero(__global uchar *buffer, ulong bytes) {
    FOR_OWN_BYTES(i, bytes) {
        buffer[i] = 0;
    }
}
