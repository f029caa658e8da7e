#include "tests/backends/fixture.hpp"

namespace pirp::testing {
namespace {

/// Appends to a program whose inputs and constants are already there.
struct Assembler : Program {
  Assembler(int input_count, std::vector<double> values) {
    inputs = input_count;
    constants = std::move(values);
    registers = inputs + static_cast<int>(constants.size());
  }
  std::uint16_t operator()(Op op, std::uint16_t a, std::uint16_t b = 0) {
    code.push_back({op, static_cast<std::uint16_t>(registers), a, b, 0});
    return static_cast<std::uint16_t>(registers++);
  }
};

/// A sum of bell curves. Row (x, u), segment c and term (d, q) add, at each position y within `reach` of the
/// centre,
///   q exp(-(c - u)^2) exp(-(y - centre)^2 / 8),   where centre = x + d + drift c.
struct Bells {
  int segments = 1, length = 41, terms = 1;
  int segments_per_group = 1000, segments_per_block = 1000;
  double drift = 0, reach = 19;
  int padding = 0;  ///< Instructions that change nothing, but take registers.

  static double offset(int term) { return 0.37 * term; }
  static double term_weight(int term) { return term == 1 ? 0 : 1.0 / (1 + term); }
  [[nodiscard]] int blocks() const { return (segments - 1) / segments_per_block + 1; }
  [[nodiscard]] double block_weight(int block) const {
    return 2.0 * (block + 1) / (blocks() * (blocks() + 1));
  }

  [[nodiscard]] ChannelProgram program() const {
    enum : std::uint16_t { kX, kU, kC, kD, kQ, kDrift, kReach };
    Assembler stage(5, {drift, reach});
    const auto centre = stage(Op::kAdd, stage(Op::kAdd, kX, kD), stage(Op::kMultiply, kDrift, kC));
    const auto square = stage(Op::kMultiply, stage(Op::kSubtract, kC, kU), stage(Op::kSubtract, kU, kC));
    auto scale = stage(Op::kMultiply, kQ, stage(Op::kExp, square));
    for (int k = 0; k < padding; ++k) scale = stage(Op::kMax, scale, scale);
    stage.outputs = {scale, stage(Op::kSubtract, centre, kReach), stage(Op::kAdd, centre, kReach), centre};

    enum : std::uint16_t { kCentre, kY, kLift, kFactor };
    Assembler cell(3, {-0.125});
    const auto distance = cell(Op::kSubtract, kY, kCentre);
    const auto bell = cell(Op::kExp, cell(Op::kMultiply, kFactor, cell(Op::kMultiply, distance, distance)));
    cell.outputs = {cell(Op::kMultiply, bell, kLift)};

    ChannelProgram made{
        .stage = stage, .cell = cell, .segment_features = {1}, .terms = terms, .term_features = {2}};
    for (int s = 0; s < segments; ++s) {
      made.segments.push_back({s * length, length, 1, s / segments_per_group, s / segments_per_block});
      made.segment_features.values.push_back(s);
    }
    for (int term = 0; term < terms; ++term)
      made.term_features.push_back(std::vector{offset(term), term_weight(term)});
    for (int y = -1; y < length; ++y) made.positions.push_back(y);
    made.column_features = {made.positions, std::vector<double>(length + 1, 1e-30)};
    made.block_weights.resize(blocks());
    for (int block = 0; block < blocks(); ++block) made.block_weights[block] = block_weight(block);
    made.factored = terms == 1 && drift == 0;
    return made;
  }

  [[nodiscard]] Table points(int count) const {
    Table table{2};
    for (int i = 0; i < count; ++i) {
      table.push_back(std::vector{(length - 1.0) * i / count, std::fmod(1.7 * i, segments)});
    }
    return table;
  }

  [[nodiscard]] Dense truth(const Table& at) const {
    Dense p{at.size(), Index{segments} * length};
    for (Index i = 0; i < p.rows; ++i) {
      std::vector<long double> sums(blocks());
      for (Index column = 0; column < p.columns; ++column) {
        const int s = static_cast<int>(column / length), y = static_cast<int>(column % length);
        for (int term = 0; term < terms; ++term) {
          const double distance = y - (at[i][0] + offset(term) + drift * s), apart = s - at[i][1];
          if (std::abs(distance) > reach) continue;
          p(i, column) += term_weight(term) * std::exp(-apart * apart - distance * distance / 8);
        }
        sums[s / segments_per_block] += p(i, column);
      }
      for (Index column = 0; column < p.columns; ++column) {
        const int block = static_cast<int>(column / length) / segments_per_block;
        p(i, column) *= static_cast<double>(block_weight(block) / sums[block]);
      }
    }
    return p;
  }

  [[nodiscard]] std::vector<std::int32_t> groups() const {
    std::vector<std::int32_t> labels(Index{segments} * length);
    for (int column = 0; column < segments * length; ++column)
      labels[column] = column / length / segments_per_group;
    return labels;
  }
};

TEST_P(EachBackend, BuiltRowsOfEveryStructureMatchTheirFormula) {
  const std::pair<const char*, Bells> models[] = {
      {"dense", {.length = 7}},
      {"banded", {.length = 301}},
      {"factored", {.segments = 37, .length = 59}},
      {"factored in groups", {.segments = 6, .length = 83, .segments_per_group = 1}},
      {"factored in blocks", {.segments = 6, .segments_per_group = 1, .segments_per_block = 2}},
      {"dense in groups", {.segments = 6, .length = 13, .segments_per_group = 2, .drift = 0.3}},
      {"bands in groups", {.segments = 5, .length = 211, .segments_per_group = 2, .drift = 1.5}},
      {"many terms", {.segments = 2, .length = 97, .terms = 35}},
      {"many registers", {.segments = 2, .terms = 33, .padding = 170}},
  };
  for (const auto& [name, model] : models) {
    SCOPED_TRACE(name);
    const Table points = model.points(static_cast<int>(7 + 3 * seed()));
    expect_channel(*backend_->build(model.program(), points), model.truth(points), model.groups());
  }
}

TEST_P(EachBackend, BuiltRowsStoreNeitherZerosNorOuterProducts) {
  const Bells banded{.length = 2001}, factored{.segments = 30, .length = 201};
  EXPECT_LT(backend_->build(banded.program(), banded.points(10))->shape().cells, 10 * 45);
  const Shape shape = backend_->build(factored.program(), factored.points(10))->shape();
  EXPECT_LT(shape.bytes, 4 * shape.cells);
}

TEST_P(EachBackend, APointWhereTheLawIsInvalidIsNamed) {
  const auto first_invalid = [&](const ChannelProgram& program, const Table& points) -> Index {
    try {
      backend_->build(program, points);
      return -1;
    } catch (const InvalidRow& invalid) {
      return invalid.row;
    }
  };
  for (const Bells& model :
       {Bells{}, Bells{.segments = 3}, Bells{.segments = 3, .length = 200, .terms = 3}}) {
    // No column in reach, no place at all, a scale that is no number, and a scale of 0.
    for (const auto& [parameter, value] : {std::pair{0, 1e6}, {0, NAN}, {1, NAN}, {1, 1e6}}) {
      Table points = model.points(9);
      points[5][parameter] = points[8][parameter] = value;
      EXPECT_EQ(first_invalid(model.program(), points), 5) << "parameter " << parameter << " at " << value;
    }
    ChannelProgram negative = model.program();
    negative.column_features[1][3] = -1e-40;
    EXPECT_EQ(first_invalid(negative, model.points(9)), 0);
  }
}

}  // namespace
}  // namespace pirp::testing
