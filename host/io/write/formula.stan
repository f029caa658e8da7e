  // %% The determinant

  // The same as pirp_half_log_determinant, for weights of any spread. Gaussian elimination with complete
  // pivoting takes the heaviest rows first, and what is left has a harmless condition number.
  real pirp_by_elimination(vector log_weights, matrix slopes) {
    int N = rows(slopes);
    int D = cols(slopes);
    matrix[N, D] rest = slopes;
    matrix[N, D] largest = abs(slopes);
    matrix[N, D] factors = rep_matrix(0, N, D);
    real total = 0;
    for (k in 1:D) {
      int p = 0;
      int q = 0;
      real log_pivot = negative_infinity();
      for (i in 1:N) {
        int best = 1;
        for (j in 2:D) if (abs(rest[i, j]) > abs(rest[i, best])) best = j;
        if (rest[i, best] != 0 && log_weights[i] + log(abs(rest[i, best])) > log_pivot) {
          log_pivot = log_weights[i] + log(abs(rest[i, best]));
          p = i;
          q = best;
        }
      }
      if (p == 0) return negative_infinity();
      total += log_pivot;
      row_vector[D] pivot_row = rest[p];
      for (i in 1:N) {
        if (rest[i, q] == 0) continue;
        real share = rest[i, q] / pivot_row[q];
        factors[i, k] = share * exp(log_weights[i] - log_weights[p]);
        for (j in 1:D) {
          if (pivot_row[j] == 0) continue;
          real change = share * pivot_row[j];
          if (abs(change) > largest[i, j]) largest[i, j] = abs(change);
          rest[i, j] -= change;
          // This is only rounding, which in a heavy row would outweigh the light ones.
          if (abs(rest[i, j]) < 1e-12 * largest[i, j]) rest[i, j] = 0;
        }
      }
    }
    return total + 0.5 * log_determinant_spd(crossprod(factors));
  }

  matrix pirp_weighted_product(vector weights, matrix slopes) {
    return symmetrize_from_lower_tri(slopes' * diag_pre_multiply(weights, slopes));
  }

  // Whether a matrix with a diagonal of about 1 leaves nine digits of its determinant.
  int pirp_is_well_conditioned(matrix information) {
    return trace(inverse(add_diag(information, 1e-9))) < 1e7;
  }

  // Half the log determinant of B' B, where row i of B is exp(log_weights[i]) * slopes[i].
  real pirp_half_log_determinant(vector log_weights, matrix slopes) {
    int D = cols(slopes);
    real shift = max(log_weights);
    if (shift == negative_infinity()) return negative_infinity();
    vector[rows(slopes)] weights = exp(2 * (log_weights - shift));
    matrix[D, D] information = pirp_weighted_product(weights, slopes);
    vector[D] sizes = diagonal(information);
    if (is_nan(sum(sizes))) reject("the Fisher information is undefined or infinite here");
    // Within these bounds, nothing that counts has underflowed.
    if (min(sizes) > 1e-150 && max(sizes) < 1e150 && (min(weights) > 1e-300 || max(abs(slopes)) < 1e50)) {
      real outside = 0.5 * sum(log(sizes)) + D * shift;
      matrix[D, D] scaled = symmetrize_from_lower_tri(quad_form_diag(information, inv_sqrt(sizes)));
      if (pirp_is_well_conditioned(scaled)) return outside + 0.5 * log_determinant_spd(scaled);
      // Once more, in coordinates that make the columns nearly orthogonal.
      matrix[D, D] factor = cholesky_decompose(add_diag(scaled, 1e-9));
      scaled = pirp_weighted_product(weights, slopes * mdivide_left_tri_low(factor, diag_matrix(inv_sqrt(sizes)))');
      if (pirp_is_well_conditioned(scaled)) {
        return outside + sum(log(diagonal(factor))) + 0.5 * log_determinant_spd(scaled);
      }
    }
    return pirp_by_elimination(log_weights, slopes);
  }

  // %% Guards

  // Stan differentiates through every value, even one that a choice passes over, and 0 times an infinite
  // slope is NaN. So at a pole, an infinity or a NaN, these give the usual result as a constant.

  real pirp_within(real x, real low, real high) {
    if (x > low && x < high) return x;
    return x == low ? low : x >= high ? positive_infinity() : not_a_number();
  }

  int pirp_is_finite(real x) {
    return x > negative_infinity() && x < positive_infinity();
  }

  // A constant that acts as x does beside 0 or an infinity.
  real pirp_rough(real x) {
    if (!pirp_is_finite(x)) return pirp_within(x, negative_infinity(), positive_infinity());
    return (x > 0) - (x < 0);
  }

  real pirp_multiply(real a, real b) {
    return pirp_is_finite(a) && pirp_is_finite(b) ? a * b : pirp_rough(a) * pirp_rough(b);
  }

  // It is 0 wherever a is.
  real pirp_times(real a, real b) {
    return a == 0 && !pirp_is_finite(b) ? 0.0 : pirp_multiply(a, b);
  }

  real pirp_divide(real a, real b) {
    return pirp_is_finite(a) && pirp_is_finite(b) && b != 0 ? a / b : pirp_rough(a) / pirp_rough(b);
  }

  real pirp_power(real a, real b) {
    if (a == 0 && b == 1) return a;
    if (a == 0 || !pirp_is_finite(a)) return pow(pirp_rough(a), pirp_rough(b));
    if (!pirp_is_finite(b)) return pow(abs(a) < 1 ? 0.5 : abs(a) > 1 ? 2.0 : 1.0, pirp_rough(b));
    if (a < 0 && b != floor(b)) return not_a_number();
    real sign = a < 0 && fmod(b, 2) != 0 ? -1.0 : 1.0;
    return sign * (b * log(abs(a)) < 709.78 ? pow(abs(a), b) : positive_infinity());
  }

  // %% multi_normal

  matrix pirp_cholesky(matrix covariance) {
    return cholesky_decompose(symmetrize_from_lower_tri(covariance));
  }

  matrix pirp_solve(matrix factor, matrix slopes) {
    return mdivide_left_tri_low(factor, slopes);
  }

  vector pirp_whiten(matrix factor, matrix slope) {
    return to_vector(pirp_solve(factor, pirp_solve(factor, slope)'));
  }
