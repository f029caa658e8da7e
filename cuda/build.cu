// Builds a model's rows on the GPU: outlines each row's pieces, lays them out, fills them, and rescales them.
#include <algorithm>

#include "cuda/offsets.cuh"
#include "cuda/recipe.cuh"

namespace pirp::cuda {
namespace {

/// Owns the arrays behind a Recipe.
class DeviceRecipe {
 public:
  DeviceRecipe(Context& context, const ChannelProgram& program, const Table& points)
      : stage_(context, program.stage),
        cell_(context, program.cell),
        segments_(context, program.segments),
        points_(context, points.values),
        segment_features_(context, program.segment_features.values),
        term_features_(context, program.term_features.values),
        positions_(context, program.positions),
        column_features_(context, positions_.size() * static_cast<Index>(program.column_features.size())),
        view_{stage_.view(),
              cell_.view(),
              {points_.data(), points.width},
              {segment_features_.data(), program.segment_features.width},
              {term_features_.data(), program.term_features.width},
              segments_.data(),
              positions_.data(),
              column_features_.data(),
              positions_.size(),
              static_cast<int>(segments_.size()),
              program.terms,
              static_cast<int>(program.stage.outputs.size()) - ChannelProgram::kFirstCarried,
              program.factored} {
    for (std::size_t k = 0; k < program.column_features.size(); ++k) {
      column_features_.upload(program.column_features[k], static_cast<Index>(k) * positions_.size());
    }
  }
  [[nodiscard]] const Recipe& view() const { return view_; }

 private:
  DeviceProgram stage_, cell_;
  Buffer<Segment> segments_;
  Buffer<double> points_, segment_features_, term_features_, positions_, column_features_;
  Recipe view_;
};

/// The first segment with each value of `key`, and then the number of segments.
Buffer<int> first_segments(Context& context, const ChannelProgram& program, std::int32_t Segment::*key) {
  std::vector<int> starts;
  const auto count = static_cast<int>(program.segments.size());
  for (int s = 0; s < count; ++s) starts.resize(program.segments[s].*key + 1, s);
  starts.push_back(count);
  return {context, starts};
}

void outline(Context& context, const Recipe& recipe, const Draft& draft) {
  for_each(context, draft.rows, [=] __device__(Index row) { draft.sums[row] = 1; });
  const Index count = draft.rows * recipe.segment_count;
  const int threads = power_of_two(count / context.full_grid(kMostRecipeThreads), kWarp, kMostRecipeThreads);
  Grid grid = grid_for(context, divide_up(count, threads), threads);
  const RegisterFile registers(context, Index{threads} * recipe.stage.own_registers, grid);
  in_launches(context, count, recipe.terms * recipe.stage.flop(), threads, [&](Jobs pieces) {
    launch(context, grid, outline_pieces, recipe, draft, registers.view(), pieces);
  });
}

/// Finds each row's owner, the piece for its groups, and the strip that would hold all its pieces.
void outline_rows(Context& context, const Recipe& recipe, const Draft& draft, const Shape& shape,
                  Run* strips) {
  const int outputs = static_cast<int>(shape.outputs), count = recipe.segment_count;
  for_each_team(context, draft.rows, team_threads(count), [=] __device__(const BlockTeam& team, Index row) {
    Run* pieces = draft.of(row);
    const int last = static_cast<int>(team.max(count, [&](int s) { return pieces[s].length > 0 ? s : 0; }));
    const int first =
        static_cast<int>(-team.max(count, [&](int s) { return pieces[s].length > 0 ? -s : -last; }));
    if (thread_index() > 0) return;
    draft.owners[row] = first;
    int end = pieces[last].end();
    if (draft.slots > count) {
      const int group = recipe.segments[first].group;
      pieces[count] = {nullptr, 1, outputs + group, recipe.segments[last].group + 1 - group};
      end = pieces[count].end();
    }
    const int from = pieces[first].column / 2 * 2;
    strips[row] = {nullptr, 1, from, end - from};
  });
}

/// Gives each piece its place in rows.values. Leaves the strips in rows.runs if they waste little, as they do
/// in dense and banded rows, and otherwise empties it.
void lay_out(Context& context, const Recipe& recipe, const Draft& draft, Rows& rows) {
  const Index count = draft.rows * draft.slots;
  const bool factored = recipe.factored;
  const int segments = recipe.segment_count;
  Run* strips = rows.runs.data();
  // Which piece holds a piece's values.
  const auto holder = [=] __device__(Index piece) {
    const Index row = piece / draft.slots;
    return factored && piece % draft.slots < segments ? row * draft.slots + draft.owners[row] : piece;
  };
  const Buffer<Index> as_strips =
      offsets_of(context, draft.rows, [=] __device__(Index row) { return round_up(strips[row].length, 4); });
  const Buffer<Index> as_runs = offsets_of(context, count, [=] __device__(Index piece) {
    return holder(piece) == piece ? draft.pieces[piece].length : 0;
  });
  Index strip_cells = 0, run_cells = 0;
  context.download({as_strips.part({&strip_cells, 1}, draft.rows), as_runs.part({&run_cells, 1}, count)});
  const bool in_strips = !factored && strip_cells <= 2 * run_cells + 4 * draft.rows;
  rows.values = std::make_shared<Buffer<double>>(context, in_strips ? strip_cells : run_cells);
  rows.values->fill_bytes(0);

  double* values = rows.values->data();
  const Index* offsets = in_strips ? as_strips.data() : as_runs.data();
  for_each(context, count, [=] __device__(Index k) {
    Run& piece = draft.pieces[k];
    const Index row = k / draft.slots;
    if (in_strips && k % draft.slots == 0) strips[row].values = values + offsets[row];
    if (piece.length == 0) return;
    piece.values =
        values + (in_strips ? offsets[row] + piece.column - strips[row].column : offsets[holder(k)]);
  });
  if (!in_strips) rows.runs = {};
}

/// `length` is that of a typical piece.
void fill(Context& context, const Recipe& recipe, const Draft& draft, Index length) {
  const int threads = power_of_two(length / 4, kWarp, kMostRecipeThreads);
  const Index count = draft.rows * (recipe.factored ? 1 : recipe.segment_count);
  Grid grid = grid_for(context, count, threads);
  const Index per_block =
      std::min(recipe.terms, kWarp) * recipe.stage.own_registers + threads * recipe.cell.own_registers;
  const RegisterFile registers(context, per_block, grid);
  const double flop_each =
      recipe.terms * (recipe.stage.flop() + static_cast<double>(length) * recipe.cell.flop());
  in_launches(context, count, flop_each, 1, [&](Jobs pieces) {
    launch(context, grid, fill_pieces, recipe, draft, registers.view(), pieces);
  });
}

/// Rescales each block to its weight, and sums the groups. A piece's scale is its mass.
void rescale(Context& context, const ChannelProgram& program, const Draft& draft) {
  const Buffer<int> blocks = first_segments(context, program, &Segment::block);
  const Buffer<int> groups = first_segments(context, program, &Segment::group);
  const Buffer<double> block_weights(context, program.block_weights);
  const int *block_starts = blocks.data(), *group_starts = groups.data();
  const double* weights = block_weights.data();
  const int block_count = static_cast<int>(blocks.size()) - 1,
            count = static_cast<int>(program.segments.size());
  const int outputs = static_cast<int>(program.outputs());
  for_each_team(context, draft.rows, team_threads(count), [=] __device__(const BlockTeam& team, Index row) {
    Run* pieces = draft.of(row);
    const auto mass = [&](int s) { return pieces[s].length > 0 ? pieces[s].scale : 0; };
    for (int block = 0; block < block_count; ++block) {
      const int first = block_starts[block], size = block_starts[block + 1] - first;
      const double total = team.sum(size, [&](int k) { return mass(first + k); });
      if (thread_index() == 0 && !(total > 0 && total < kInfinity)) draft.sums[row] = NAN;
      team.each(size, [&](int k) { pieces[first + k].scale = mass(first + k) / total * weights[block]; });
    }
    if (draft.slots == count) return;
    team.each(pieces[count].length, [&](int k) {
      const int group = pieces[count].column - outputs + k;
      double sum = 0;
      for (int s = group_starts[group]; s < group_starts[group + 1]; ++s) sum += pieces[s].scale;
      writable(pieces[count])[k] = sum;
    });
  });
}

/// Strips have no scale, so the pieces' go into their values.
void fold_scales(Context& context, const Draft& draft, Index length) {
  const int lanes = power_of_two(length / 4, 1, kMostTeamThreads);
  for_each(context, draft.rows * draft.slots * lanes, [=] __device__(Index thread) {
    const Run piece = draft.pieces[thread / lanes];
    if (piece.scale == 1) return;
    for (int i = static_cast<int>(thread % lanes); i < piece.length; i += lanes)
      writable(piece)[i] *= piece.scale;
  });
}

/// Makes a run of each piece that has mass. Those left out have less than a quarter of kNegligibleMass in
/// all.
void keep_pieces(Context& context, const Draft& draft, Rows& rows) {
  const Index count = draft.rows * draft.slots;
  const Buffer<Index> kept = offsets_of(context, count, [=] __device__(Index k) {
    return draft.pieces[k].length > 0 && draft.pieces[k].scale > kNegligibleMass / 4 / draft.slots ? 1 : 0;
  });
  rows.runs = Buffer<Run>(context, kept.download_last());
  rows.starts = Buffer<Index>(context, draft.rows + 1);
  const Index* places = kept.data();
  Run* runs = rows.runs.data();
  Index* starts = rows.starts.data();
  for_each(context, count + 1, [=] __device__(Index k) {
    if (k % draft.slots == 0) starts[k / draft.slots] = places[k];
    if (k < count && places[k + 1] > places[k]) runs[places[k]] = draft.pieces[k];
  });
}

}  // namespace

Rows build_rows(Context& context, const ChannelProgram& program, const Table& points) {
  const Index count = points.size();
  Rows rows{.runs = {context, count}, .shape = shape_of(count, program.outputs(), program.groups())};
  const DeviceRecipe device_recipe(context, program, points);
  Recipe recipe = device_recipe.view();
  recipe.factored = recipe.factored && recipe.segment_count > 1;

  const int slots = recipe.segment_count + (program.groups() > 1 ? 1 : 0);
  const Buffer<Run> pieces(context, count * slots);
  const Buffer<double> sums(context, count);
  const Buffer<int> owners(context, count);
  const Draft draft{pieces.data(), sums.data(), owners.data(), count, slots};
  outline(context, recipe, draft);
  outline_rows(context, recipe, draft, rows.shape, rows.runs.data());
  lay_out(context, recipe, draft, rows);
  const Index length =
      rows.values->size() / std::max<Index>(1, count * (recipe.factored ? 1 : recipe.segment_count));
  fill(context, recipe, draft, length);
  rescale(context, program, draft);
  if (rows.runs.size() > 0) {
    fold_scales(context, draft, length);
  } else {
    keep_pieces(context, draft, rows);
    rows.shape.cells = rows.runs.size() * length;
  }
  complete(context, rows, sums);
  // Where most pieces are empty, building takes more than what is built, and a memory limit must allow for
  // it.
  rows.shape.bytes = std::max(rows.shape.bytes, rows.values->bytes() + 2 * pieces.bytes());
  return rows;
}

}  // namespace pirp::cuda
