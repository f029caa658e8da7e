// Rows of a model, from its ChannelProgram.
#include <algorithm>

#include "host/cpu/machine.hpp"
#include "host/cpu/rows.hpp"

namespace pirp::cpu {
namespace {

/// How many of the ascending `positions` pass the test. Where the guess is wrong, no branch of the search
/// depends on them, since it would be mispredicted half the time.
template <class Test>
int count_leading(const double* positions, int length, double guess, Test passes) {
  const int count = guess > 0 ? static_cast<int>(smaller<double>(guess, length)) : 0;
  if ((count == 0 || passes(positions[count - 1])) && (count == length || !passes(positions[count])))
    return count;
  const double* first = positions;
  for (; length > 1; length -= length / 2) first += passes(first[length / 2 - 1]) ? length / 2 : 0;
  return static_cast<int>(first - positions) + passes(*first);
}

/// Positions in a unit of length, if they are evenly spaced, as most are.
double density_of(const ChannelProgram& program) {
  const Segment& first = program.segments[0];
  const double* positions = program.positions.data() + first.first_feature;
  return first.length > 1 ? (first.length - 1) / (positions[first.length - 1] - positions[0]) : 1;
}

/// Takes the stage's results in order (row, segment, term), and turns them into runs and rows.
class RowMaker {
 public:
  RowMaker(const Kernels& simd, const ChannelProgram& program, Rows& into)
      : simd_(simd),
        program_(program),
        into_(into),
        cell_(simd, program.cell),
        carried_(static_cast<int>(program.stage.outputs.size()) - ChannelProgram::kFirstCarried),
        may_wait_(program.terms == 1 && (!program.factored || program.segments.size() == 1)),
        block_sums_(program.block_weights.size()) {}

  void add_term(Index row, const Segment& segment, const Machine& stage, int i) {
    const double scale = stage.output(ChannelProgram::kScale, i);
    if (!(scale >= 0 && scale < kInfinity)) refuse(row, stage);
    if (scale == 0) return;
    if (program_.factored && !pieces_.empty()) return add_piece(segment, scale, pieces_.front());

    const double low = stage.output(ChannelProgram::kLow, i), high = stage.output(ChannelProgram::kHigh, i);
    if (std::isnan(low) || std::isnan(high)) refuse(row, stage);
    const double* positions = program_.positions.data() + segment.first_feature;
    const int from = count_leading(positions, segment.length, (low - positions[0]) * density_ + kUnderOne,
                                   [=](double at) { return at < low; });
    const int to = count_leading(positions, segment.length, (high - positions[0]) * density_ + 1,
                                 [=](double at) { return at <= high; });
    if (from >= to) return;
    if (may_wait_ && to - from <= kLongestWaiting) return wait(row, segment, stage, i, from, to - from);
    finish_waiting(stage);
    for (int k = 0; k < carried_; ++k)
      cell_.bind(k, {&stage.output(ChannelProgram::kFirstCarried + k, i), true});
    if (program_.terms == 1 && to - from <= kBlock) {
      const double sum = run_cells(row, segment, from, to - from);
      return store(segment, scale, {block_, 0, from, to - from}, sum);
    }
    if (static_cast<int>(masses_.size()) < segment.length) masses_.resize(segment.length);
    // A single term keeps its scale apart, so that a factored row can share the masses.
    scale_ = program_.terms == 1 ? scale : 1;
    for (int at = from; at < to; at += kBlock) {
      const int n = smaller(kBlock, to - at);
      const double share = program_.terms == 1 ? 1 : scale;
      sum_ += share * run_cells(row, segment, at, n);
      simd_.add_scaled(block_, n, share, &masses_[at]);
    }
    from_ = smaller(from_, from);
    to_ = larger(to_, to);
  }

  /// Stores what the segment's terms added up to.
  void end_segment(const Segment& segment) {
    if (from_ >= to_) return;
    store(segment, scale_, {&masses_[from_], 0, from_, to_ - from_}, std::exchange(sum_, 0));
    std::fill(masses_.begin() + from_, masses_.begin() + to_, 0);
    from_ = INT32_MAX;
    to_ = 0;
  }

  void end_row(Index row) {
    if (waiting_.empty()) return close_row(row);
    // A row without a run of its own is closed, and found invalid, in its turn.
    waiting_.back().rows_ended++;
  }

  /// Computes the runs that wait, and closes the rows that they end.
  void finish_waiting(const Machine& stage) {
    if (waiting_.empty()) return;
    for (int k = 0; k < carried_; ++k) {
      const Operand carried = stage.output(ChannelProgram::kFirstCarried + k);
      if (carried.uniform) {
        cell_.bind(k, carried);
      } else {
        simd_.repeat_in_runs(short_runs_, carried.values, cell_.own(k));
      }
    }
    int input = carried_;
    for (const std::vector<double>& feature : program_.column_features)
      simd_.copy_to_runs(short_runs_, feature.data(), cell_.own(input++));
    const Machine::Logged cells = cell_.run_with_logs(std::exchange(waiting_cells_, 0));
    RunSummary summaries[kBlock / Chunk::kColumns];
    simd_.summarize_runs(short_runs_, cells.values, cells.logs, kNegligibleMass / 4, summaries);
    double peak_logs[kBlock / Chunk::kColumns];
    for (std::size_t k = 0; k < waiting_.size(); ++k) peak_logs[k] = summaries[k].peak / summaries[k].sum;
    simd_.logarithms(peak_logs, std::ssize(waiting_), 1, peak_logs);
    for (std::size_t k = 0; k < waiting_.size(); ++k) {
      const Waiting& run = waiting_[k];
      const RunSummary& found = summaries[k];
      if (!(found.sum < kInfinity) || std::isnan(found.entropy)) throw InvalidRow(run.row);
      if (found.sum >= kLeastSum) {
        const double inverse = 1 / found.sum;
        double* kept = into_.take(found.length);
        simd_.set_scaled(cells.values + short_runs_[k].at + found.first, found.length, inverse, kept);
        const Run masses{kept, 1, run.from + found.first, found.length};
        const double entropy = found.entropy * inverse + peak_logs[k];
        if (is_one_run_ && run.rows_ended == 1) {
          into_.runs.push_back(masses);
          into_.end_row(entropy);
          continue;
        }
        add_piece(*run.segment, run.scale, {masses, found.sum, entropy});
      }
      for (int ended = 0; ended < run.rows_ended; ++ended) close_row(run.row + ended);
    }
    waiting_.clear();
    short_runs_.clear();
  }

 private:
  /// A run of a few vectors is bound by the latency of its formula, so such runs wait to share a block.
  static constexpr int kLongestWaiting = kBlock / 2;
  /// Added before truncating, it rounds up all but whole numbers.
  static constexpr double kUnderOne = 1 - 1e-9;
  /// A smaller sum cannot be divided by.
  static constexpr double kLeastSum = 1e-290;

  struct Waiting {
    Index row;
    const Segment* segment;
    double scale;
    int from, rows_ended = 0;
  };

  /// An earlier row may be invalid too.
  [[noreturn]] void refuse(Index row, const Machine& stage) {
    finish_waiting(stage);
    throw InvalidRow(row);
  }

  void wait(Index row, const Segment& segment, const Machine& stage, int i, int from, int length) {
    const int padded = (length + Chunk::kColumns - 1) / Chunk::kColumns * Chunk::kColumns;
    if (waiting_cells_ + padded > kBlock) finish_waiting(stage);
    waiting_.push_back({row, &segment, stage.output(ChannelProgram::kScale, i), from});
    short_runs_.push_back({waiting_cells_, length, i, segment.first_feature + from});
    waiting_cells_ += padded;
  }

  void close_row(Index row) {
    for (double sum : block_sums_) {
      if (!(sum > 0 && sum < kInfinity)) throw InvalidRow(row);
    }
    const double level = kNegligibleMass / static_cast<double>(4 * pieces_.size());
    mass_logs_.resize(pieces_.size());
    for (std::size_t k = 0; k < pieces_.size(); ++k) {
      const std::int32_t block = pieces_[k].segment->block;
      mass_logs_[k] = pieces_[k].run.scale =
          pieces_[k].run.scale / block_sums_[block] * program_.block_weights[block];
    }
    simd_.logarithms(mass_logs_.data(), std::ssize(mass_logs_), 1, mass_logs_.data());
    double entropy = 0, lost = 0;
    Index first_group = -1;
    group_sums_.clear();
    for (std::size_t k = 0; k < pieces_.size(); ++k) {
      const Piece& piece = pieces_[k];
      const Segment& segment = *piece.segment;
      const double mass = piece.run.scale;
      if (mass <= level) continue;
      into_.runs.push_back(
          {piece.run.values, mass, segment.first_column + piece.run.column, piece.run.length});
      // Kahan's summation, since a row may have thousands of pieces.
      const double term = mass * (piece.entropy + mass_logs_[k]) - lost, next = entropy + term;
      lost = (next - entropy) - term;
      entropy = next;
      if (first_group < 0) first_group = segment.group;
      group_sums_.resize(segment.group - first_group + 1);
      group_sums_.back() += mass;
    }
    into_.end_grouped_row(simd_, entropy, group_sums_, first_group);
    pieces_.clear();
    std::fill(block_sums_.begin(), block_sums_.end(), 0);
  }

  /// A run within its segment. Its values sum to 1, and summed to `sum` as the cell program gave them.
  struct Piece {
    Run run;
    double sum;
    double entropy;  ///< The sum of v log v.
    const Segment* segment = nullptr;
  };

  [[gnu::always_inline]] void add_piece(const Segment& segment, double scale, Piece piece) {
    piece.segment = &segment;
    piece.run.scale = scale * piece.sum;
    block_sums_[segment.block] += piece.run.scale;
    pieces_.emplace_back() = piece;
  }

  /// Leaves the masses of n <= kBlock cells in block_, and returns their sum.
  double run_cells(Index row, const Segment& segment, int at, int n) {
    int input = carried_;
    for (const std::vector<double>& feature : program_.column_features) {
      cell_.bind(input++, {feature.data() + segment.first_feature + at, false});
    }
    cell_.run(n);
    block_ = cell_.spread_output(n);
    const auto [sum, least] = simd_.summarize(block_, n);
    if (!(least >= 0 && sum < kInfinity)) throw InvalidRow(row);
    return sum;
  }

  /// Keeps the masses, less their negligible ends, with a sum of 1: no later scale then overflows, and the
  /// entropy is taken once.
  void store(const Segment& segment, double scale, Run masses, double sum) {
    if (sum < kLeastSum) return;
    const double level = sum * kNegligibleMass / (4 * masses.length);
    for (; *masses.values <= level; ++masses.values, ++masses.column) --masses.length;
    while (masses.values[masses.length - 1] <= level) --masses.length;
    double* kept = into_.take(masses.length);
    const double entropy = simd_.entropy(masses.values, masses.length, 1 / sum, kept);
    masses.values = kept;
    add_piece(segment, scale, {masses, sum, entropy});
  }

  const Kernels& simd_;
  const ChannelProgram& program_;
  Rows& into_;
  Machine cell_;
  int carried_;
  bool may_wait_;
  /// A row is then its run, with nothing to weigh.
  bool is_one_run_ = program_.segments.size() == 1 && program_.block_weights[0] == 1;
  double density_ = density_of(program_);
  std::vector<Waiting> waiting_;
  std::vector<ShortRun> short_runs_;
  int waiting_cells_ = 0;
  const double* block_ = nullptr;
  std::vector<double> masses_, mass_logs_, block_sums_, group_sums_;
  std::vector<Piece> pieces_;
  int from_ = INT32_MAX, to_ = 0;
  double scale_ = 1, sum_ = 0;
};

/// Walks through rows, segments and terms, the last fastest.
struct Cursor {
  Index row, segment = 0, term = 0;

  void advance(const ChannelProgram& program) {
    if (++term < program.terms) return;
    term = 0;
    if (++segment < static_cast<Index>(program.segments.size())) return;
    segment = 0;
    ++row;
  }
};

/// Binds the next inputs to the table's rows at these places. What a block shares is computed once for it.
void bind_rows(Machine& machine, int& input, const Table& table, std::span<const Cursor> places,
               Index Cursor::*which) {
  if (table.width == 0) return;
  const bool shared = std::all_of(places.begin(), places.end(),
                                  [&](const Cursor& place) { return place.*which == places[0].*which; });
  for (int k = 0; k < table.width; ++k, ++input) {
    if (shared) {
      machine.bind(input, {&table[places[0].*which][k], true});
      continue;
    }
    double* block = machine.own(input);
    for (const Cursor& place : places) *block++ = table[place.*which][k];
  }
}

}  // namespace

void add_program_rows(const Kernels& simd, const ChannelProgram& program, const Table& points, Index first,
                      Index last, const GracePeriod& grace, Rows& into) {
  Machine stage(simd, program.stage);
  RowMaker maker(simd, program, into);
  const bool long_rows = static_cast<Index>(program.segments.size()) * program.terms >= 16;
  std::vector<Cursor> places;
  for (Cursor next{first}; next.row < last;) {
    places.clear();
    do {
      places.push_back(next);
      next.advance(program);
    } while (places.size() < kBlock && next.row < (long_rows ? places[0].row + 1 : last));
    int input = 0;
    bind_rows(stage, input, points, places, &Cursor::row);
    bind_rows(stage, input, program.segment_features, places, &Cursor::segment);
    bind_rows(stage, input, program.term_features, places, &Cursor::term);
    stage.run(static_cast<int>(places.size()));
    for (int i = 0; i < static_cast<int>(places.size()); ++i) {
      const Segment& segment = program.segments[places[i].segment];
      if (i == 0 || segment.length > kBlock) grace.throw_if_over();
      maker.add_term(places[i].row, segment, stage, i);
      if (places[i].term + 1 < program.terms) continue;
      maker.end_segment(segment);
      if (&segment == &program.segments.back()) maker.end_row(places[i].row);
    }
    maker.finish_waiting(stage);
  }
}

}  // namespace pirp::cpu
