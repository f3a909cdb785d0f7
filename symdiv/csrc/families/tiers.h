/* Run ever more careful kernels, each on the pairs that the one before left UNDECIDED. */
#define TIER_BLOCK 2048
#define TIER_BATCH 128

/* List the places of the undecided values. Branches on them would be mispredicted. */
INLINE size_t list_undecided(const double *values, size_t n, uint16_t *places) {
    uint16_t starts[TIER_BLOCK / LANES];
    size_t vectors = 0, count = 0;
    for (size_t i = 0; i < n; i += LANES) {
        starts[vectors] = i;
        vectors += v_any(v_lt(v_load(values + i, n - i, 0), v_set(0))) != 0;
    }
    for (size_t j = 0; j < vectors; j++)
        for (size_t i = starts[j]; i < n && i < starts[j] + (size_t)LANES; i++) {
            places[count] = i;
            count += values[i] < 0;
        }
    return count;
}

/* `quick` may be NULL. */
OUTLINED void run_tiers(quick_kernel quick, ball_function balls, divergence_kernel fine,
                        int arrays, const double **in, double order, double *out, size_t n) {
    double held[TIER_BLOCK], gathered[MOST_ARRAYS][TIER_BATCH];
    uint16_t places[TIER_BLOCK];
    const double *block[MOST_ARRAYS], *batch[MOST_ARRAYS];

    for (size_t start = 0; start < n; start += TIER_BLOCK) {
        const size_t length = n - start < TIER_BLOCK ? n - start : TIER_BLOCK;
        /* Results are held back if they would overwrite an input, or run past the end. */
        double *values = length % LANES ? held : out + start;
        for (int k = 0; k < arrays; k++) {
            block[k] = in[k] + start, batch[k] = gathered[k];
            if (block[k] < out + start + length && out + start < block[k] + length) values = held;
        }
        if (quick) run_quick(quick, arrays, block, values, length);
        else certify(balls, arrays, block, order, values, length);

        size_t count = list_undecided(values, length, places);
        for (int last = !quick; last < 2; last++) {
            size_t left = 0;
            for (size_t done = 0; done < count; done += TIER_BATCH) {
                const size_t size = count - done < TIER_BATCH ? count - done : TIER_BATCH;
                for (int k = 0; k < arrays; k++)
                    for (size_t i = 0; i < size; i++) gathered[k][i] = block[k][places[done + i]];
                if (last) fine(batch, order, gathered[0], size);
                else certify(balls, arrays, batch, order, gathered[0], size);
                for (size_t i = 0; i < size; i++) {
                    values[places[done + i]] = gathered[0][i];
                    places[left] = places[done + i];
                    left += gathered[0][i] < 0;
                }
            }
            count = left;
        }
        if (values == held) memcpy(out + start, values, length * sizeof(double));
    }
}
