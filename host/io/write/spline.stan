  // Where x lies between two ends, on the logit scale.
  real pirp_position(real x, real low, real high) {
    return fmin(fmax(log(x - low) - log(high - x), -800), 800);
  }

  // A tensor-product cubic Hermite spline, with slopes from neighbouring knots.
  real pirp_spline(vector z, array[] int sizes, array[] real knots, array[] real values) {
    int D = size(sizes);
    array[D] int first;
    array[D] vector[4] weights;
    int skipped = 0;
    int corners = 1;
    real total = 0;
    for (d in 1:D) {
      int i = skipped + 2;
      int j = skipped + sizes[d] - 1;
      while (j - i > 1) {
        int middle = (i + j) %/% 2;
        if (z[d] < knots[middle]) j = middle; else i = middle;
      }
      real a = knots[i] - knots[i - 1];
      real h = knots[i + 1] - knots[i];
      real b = knots[i + 2] - knots[i + 1];
      real t = (z[d] - knots[i]) / h;
      real p = t * square(1 - t) / (a + h);
      real q = square(t) * (t - 1) / (h + b);
      real before = p * h * h / a;
      real within = square(t) * (3 - 2 * t) + p * a + q * b;
      real after = q * h * h / b;
      weights[d] = [-before, 1 + before - within, within - after, after]';
      first[d] = i - skipped - 2;
      skipped += sizes[d];
      corners *= 4;
    }
    for (corner in 0:(corners - 1)) {
      int rest = corner;
      int at = 0;
      real weight = 1;
      for (d in 1:D) {
        at = at * sizes[d] + first[d] + rest % 4;
        weight *= weights[d][rest % 4 + 1];
        rest = rest %/% 4;
      }
      total += weight * values[at + 1];
    }
    return total;
  }
