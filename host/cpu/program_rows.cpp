// Rows of a model, from its ChannelProgram.
#include <algorithm>

#include "host/cpu/rows.hpp"

namespace pirp::cpu {
namespace {

/// A program with its registers, for a block of cells at a time.
class Machine {
 public:
  Machine(const Kernels& simd, const Program& program)
      : simd_(simd),
        program_(program),
        registers_(program.registers),
        scratch_(new double[static_cast<std::size_t>(program.registers) * kBlock]) {
    for (std::size_t k = 0; k < program.constants.size(); ++k)
      registers_[program.inputs + k] = {&program.constants[k], true};
  }

  void bind(int input, Operand operand) { registers_[input] = operand; }
  /// Binds an input to its own block, for the caller to fill.
  double* own(int input) {
    double* block = scratch_.get() + static_cast<Index>(input) * kBlock;
    bind(input, {block, false});
    return block;
  }
  void run(int n) { simd_.interpret(program_.code, registers_.data(), scratch_.get(), n); }
  /// The first output as an array, even if every cell has the same value.
  const double* spread_output(int n) {
    if (!output(0).uniform) return output(0).values;
    spread_.assign(n, *output(0).values);
    return spread_.data();
  }
  [[nodiscard]] Operand output(int k) const { return registers_[program_.outputs[k]]; }
  [[nodiscard]] const double& output(int k, int i) const {
    return output(k).values[output(k).uniform ? 0 : i];
  }

 private:
  const Kernels& simd_;
  const Program& program_;
  std::vector<Operand> registers_;
  std::unique_ptr<double[]> scratch_;
  std::vector<double> spread_;
};

/// Takes the stage's results in order (row, segment, term), and turns them into runs and rows.
class RowMaker {
 public:
  RowMaker(const Kernels& simd, const ChannelProgram& program, Rows& into)
      : simd_(simd),
        program_(program),
        into_(into),
        cell_(simd, program.cell),
        carried_(static_cast<int>(program.stage.outputs.size()) - ChannelProgram::kFirstCarried),
        block_sums_(program.block_weights.size()) {}

  void add_term(Index row, const Segment& segment, const Machine& stage, int i) {
    const double scale = stage.output(ChannelProgram::kScale, i);
    if (!(scale >= 0 && scale < kInfinity)) throw InvalidRow(row);
    if (scale == 0) return;
    if (program_.factored && !pieces_.empty()) return add_piece(segment, scale, pieces_.front());

    const double low = stage.output(ChannelProgram::kLow, i), high = stage.output(ChannelProgram::kHigh, i);
    if (std::isnan(low) || std::isnan(high)) throw InvalidRow(row);
    const double* positions = program_.positions.data() + segment.first_feature;
    const double* end = positions + segment.length;
    const auto from =
        static_cast<int>(low <= *positions ? 0 : std::lower_bound(positions, end, low) - positions);
    const auto to =
        static_cast<int>((high >= end[-1] ? end : std::upper_bound(positions, end, high)) - positions);
    if (from >= to) return;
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
    for (double sum : block_sums_) {
      if (!(sum > 0 && sum < kInfinity)) throw InvalidRow(row);
    }
    const double level = kNegligibleMass / static_cast<double>(4 * pieces_.size());
    long double entropy = 0;
    Index first_group = -1;
    group_sums_.clear();
    for (const Piece& piece : pieces_) {
      const Segment& segment = *piece.segment;
      const double mass =
          piece.run.scale / block_sums_[segment.block] * program_.block_weights[segment.block];
      if (mass <= level) continue;
      into_.runs.push_back(
          {piece.run.values, mass, segment.first_column + piece.run.column, piece.run.length});
      entropy += mass * (piece.entropy + std::log(mass));
      if (first_group < 0) first_group = segment.group;
      group_sums_.resize(segment.group - first_group + 1);
      group_sums_.back() += mass;
    }
    into_.end_grouped_row(simd_, static_cast<double>(entropy), group_sums_, first_group);
    pieces_.clear();
    std::fill(block_sums_.begin(), block_sums_.end(), 0);
  }

 private:
  /// A run within its segment. Its values sum to 1, and summed to `sum` as the cell program gave them.
  struct Piece {
    Run run;
    double sum, entropy;
    const Segment* segment;
  };

  void add_piece(const Segment& segment, double scale, Piece piece) {
    piece.segment = &segment;
    piece.run.scale = scale * piece.sum;
    block_sums_[segment.block] += piece.run.scale;
    pieces_.push_back(piece);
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
    if (sum < 1e-290) return;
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
  const double* block_ = nullptr;
  std::vector<double> masses_, block_sums_, group_sums_;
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
  }
}

}  // namespace pirp::cpu
