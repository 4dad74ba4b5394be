KERNEL census(int, ARRAY(const u8, grey), ARRAY(u8, codes)) {
  const int y = blockIdx.x, width = grey_columns;
  if (y < RINGS || y >= grey_rows - RINGS) return;
  EACH(x, width - RINGS) {
    if (x < RINGS) continue;
    for (int reach = 1; reach <= RINGS; reach++) {
      int code = 0;
      for (int dy = -reach; dy <= reach; dy += reach)
        for (int dx = -reach; dx <= reach; dx += reach)
          if (dx || dy) code = code << 1 | (grey[(y + dy) * width + x + dx] > grey[y * width + x]);
      codes[((reach - 1) * grey_rows + y) * width + x] = code;
    }
  }
}

KERNEL join_rings(int, ARRAY(const u8, codes), ARRAY(u32, words)) {
  EACH(x, words_columns) {
    const int at = blockIdx.x * words_columns + x, plane = words_rows * words_columns;
    u32 word = 0;
    for (int ring = 0; ring < RINGS; ring++) word = word << 8 | codes[ring * plane + at];
    words[at] = word;
  }
}

KERNEL compare(int, ARRAY(const u32, left), ARRAY(const u32, right), ARRAY(u8, costs)) {
  const int first = blockIdx.x * left_columns, fours = costs_layers / 4;
  EACH(at, left_columns * fours) {
    const int x = at / fours;
    u32 four = 0;
    for (int part = 0; part < 4; part++) {
      const int d = at % fours * 4 + part;
      four |= (d > x ? UNMATCHABLE : __popc(left[first + x] ^ right[first + x - d])) << 8 * part;
    }
    ((u32 *)costs)[(i64)first * fours + at] = four;
  }
}

// A warp follows one line, each lane with one word of its disparities. A step waits for the one
// before, so the costs are fetched several steps ahead. The first `unkept` steps only lead in.
template <class Word>
HELPER void follow(const u8 *costs, u8 *path, i64 first, i64 stride, int steps, int unkept) {
  const int lane = threadIdx.x % 32, OWN = sizeof(Word), AHEAD = 8;
  int last[OWN] = {};
  for (int done = 0; done < steps; done += AHEAD) {
    Word words[AHEAD];
#pragma unroll
    for (int n = 0; n < AHEAD; n++)
      words[n] = ((const Word *)costs)[(first + min(done + n, steps - 1) * stride) * 32 + lane];
#pragma unroll
    for (int n = 0; n < AHEAD; n++) {
      const int below = __shfl_up_sync(WHOLE_WARP, last[OWN - 1], 1);
      const int above = __shfl_down_sync(WHOLE_WARP, last[0], 1);
      int values[OWN], least = 255;
      u32 word = 0;
#pragma unroll
      for (int d = 0; d < OWN; d++) {
        const int lower = d ? last[max(d - 1, 0)] : lane ? below : WALL;
        const int higher = d < OWN - 1 ? last[min(d + 1, OWN - 1)] : lane < 31 ? above : WALL;
        const int way = min(min(last[d], min(lower, higher) + SMALL_STEP), LARGE_STEP);
        values[d] = (words[n] >> 8 * d & 255) + way;
        least = min(least, values[d]);
        word |= (u32)values[d] << 8 * d;
      }
      if (done + n >= unkept && done + n < steps)
        ((Word *)path)[(first + (done + n) * stride) * 32 + lane] = word;
      least = least_in_warp(least);
#pragma unroll
      for (int d = 0; d < OWN; d++) last[d] = values[d] - least;
    }
  }
}

HELPER void follow_any(const u8 *costs, u8 *path, int count, i64 first, i64 stride, int steps,
                       int unkept) {
  if (count == 64) follow<u16>(costs, path, first, stride, steps, unkept);
  else follow<u32>(costs, path, first, stride, steps, unkept);
}

// The block's two warps go opposite ways.
KERNEL along_rows(int, ARRAY(const u8, costs), ARRAY(u8, paths)) {
  const i64 volume = (i64)costs_rows * costs_columns * costs_layers, back = threadIdx.x / 32;
  const i64 first = blockIdx.x * costs_columns + back * (costs_columns - 1);
  follow_any(costs, paths + back * volume, costs_layers, first, 1 - 2 * back, costs_columns, 0);
}

// A block for each column of each stripe.
KERNEL down_stripes(int, ARRAY(const u8, costs), ARRAY(u8, paths)) {
  const i64 volume = (i64)costs_rows * costs_columns * costs_layers;
  const int top = blockIdx.x / costs_columns * STRIPE, begins = max(top - LEAD_IN, 0);
  const i64 first = (i64)begins * costs_columns + blockIdx.x % costs_columns;
  const int steps = min(top + STRIPE, costs_rows) - begins;
  follow_any(costs, paths + 2 * volume, costs_layers, first, costs_columns, steps, top - begins);
}

KERNEL choose(int, ARRAY(const u8, paths), int count, ARRAY(int, winners), ARRAY(int, claims)) {
  const int width = winners_columns, first = blockIdx.x * width, lane = threadIdx.x % 32;
  const i64 volume = (i64)winners_rows * width * count;
  EACH(x, width) claims[first + x] = 1 << 30;
  __syncthreads();
  for (int x = threadIdx.x / 32; x < width; x += blockDim.x / 32) {
    const u8 *own = paths + (i64)(first + x) * count;
    int totals[4], best = 1 << 30, rival = 1 << 30;
#pragma unroll
    for (int n = 0; n < 4; n++) {
      const int d = 32 * n + lane;
      totals[n] = 1 << 30;
      if (d < count) totals[n] = (own[d] + own[volume + d] + own[2 * volume + d]) * 256 + d;
      best = min(best, totals[n]);
    }
    best = least_in_warp(best);
    const int found = best & 255;
#pragma unroll
    for (int n = 0; n < 4; n++)
      if (abs(32 * n + lane - found) > 1) rival = min(rival, totals[n]);
    rival = least_in_warp(rival);
    if (lane) continue;
    const bool is_clear = found <= x && (best >> 8) * 100 < (rival >> 8) * UNIQUE_PERCENT;
    winners[first + x] = is_clear ? best : -1;
    if (is_clear) atomicMin(claims + first + x - found, best);
  }
}

KERNEL find_slopes(int, ARRAY(const u8, left), ARRAY(const u8, right), ARRAY(const int, winners),
                   ARRAY(const int, claims), ARRAY(float, terms)) {
  const int width = left_columns, plane = left_rows * width;
  EACH(x, width) {
    const int at = blockIdx.x * width + x, d = winners[at] & 255;
    terms[at] = -1;
    if (x >= width - 1 || winners[at] < 0 || x - d < 1 || abs((claims[at - d] & 255) - d) > 1) continue;
    const int own = left[at + 1] - left[at - 1], other = right[at - d + 1] - right[at - d - 1];
    terms[at] = d, terms[plane + at] = own + other, terms[3 * plane + at] = own - other;
    terms[2 * plane + at] = (own + other) * d + 4 * (right[at - d] - left[at]);
  }
}

KERNEL refine(int, ARRAY(const float, terms), ARRAY(float, disparities)) {
  const int y = blockIdx.x, width = disparities_columns, plane = disparities_rows * width;
  const int scale = 16 * (2 * WINDOW + 1) * (2 * WINDOW + 1);
  EACH(x, width) {
    const int at = y * width + x;
    const float d = terms[at];
    disparities[at] = -1;
    if (d < 0 || min(x, y) < WINDOW || y >= disparities_rows - WINDOW || x >= width - WINDOW) continue;
    float count = 0, slopes = 0, aims = 0, squares = 0, products = 0, noise = 0;
    for (int dy = -WINDOW; dy <= WINDOW; dy++)
      for (int dx = -WINDOW; dx <= WINDOW; dx++) {
        const float *own = terms + at + dy * width + dx;
        const float slope = own[plane], aim = own[2 * plane], apart = own[3 * plane];
        count += own[0] >= 0, slopes += slope, aims += aim;
        squares += slope * slope, products += slope * aim, noise += apart * apart;
      }
    const float spread = count * squares - slopes * slopes;
    const float needed = fminf(FAINT_TEXTURE * scale + OVER_NOISE * noise, CLEAR_TEXTURE * scale);
    if (spread <= needed * count) continue;
    const float exact = (count * products - slopes * aims) / spread;
    disparities[at] = fabsf(exact - d) < 1 ? fmaxf(exact, 0) : d;
  }
}

KERNEL drop_specks(int, ARRAY(const float, disparities), ARRAY(float, kept)) {
  const int y = blockIdx.x, width = kept_columns;
  EACH(x, width) {
    const int at = y * width + x;
    int support = 0;
    if (y >= 3 && y < kept_rows - 3 && x >= 6 && x < width - 6)
      for (int dy = -3; dy <= 3; dy += 3)
        for (int dx = -6; dx <= 6; dx += 3) {
          const float other = disparities[at + dy * width + dx];
          support += other >= 0 && fabsf(other - disparities[at]) <= 2;
        }
    kept[at] = support >= MIN_SUPPORT ? disparities[at] : -1;
  }
}

KERNEL fill_gaps(int, ARRAY(const float, disparities), ARRAY(float, filled)) {
  const float *row = disparities + blockIdx.x * filled_columns;
  EACH(x, filled_columns) {
    float value = row[x];
    int before = x, after = x;
    while (before >= 0 && row[before] < 0 && x - before <= LONGEST_GAP) before--;
    while (after < filled_columns && row[after] < 0 && after - x <= LONGEST_GAP) after++;
    const int gap = after - before;
    if (gap && gap <= LONGEST_GAP + 1 && before >= 0 && after < filled_columns) {
      const float first = row[before], last = row[after];
      if (fabsf(last - first) <= 2) value = first + (last - first) / gap * (x - before);
      else if (gap <= SHADOW_GAP) value = fminf(first, last);
    }
    filled[blockIdx.x * filled_columns + x] = value;
  }
}

KERNEL to_depth(int, ARRAY(const float, disparities), float scale, float shift, ARRAY(float, depth)) {
  EACH(x, depth_columns) {
    const int at = blockIdx.x * depth_columns + x;
    depth[at] = disparities[at] >= 0 ? scale / fmaxf(disparities[at] + shift, 0.25f) : 0;
  }
}
