#include "host/discretize/model_rows.hpp"

#include <fmt/format.h>

#include "common/runs.hpp"

namespace pirp::model {
namespace {

/// Discretized::work_per_cell of a binomial, which is the unit of Workload::work_per_cell.
constexpr double kBinomialWork = 2;
/// A solve holds two mixtures at least, each with its logarithm.
constexpr Index kBytesPerColumn = 4 * sizeof(double);

Table some_points(const Table& points, std::span<const Index> rows) {
  Table some{points.width};
  some.values.reserve(rows.size() * points.width);
  for (const Index row : rows) some.push_back(points[row]);
  return some;
}

}  // namespace

ModelRows::ModelRows(const RunContext& context, const Discretized& discretized)
    : backends_(context.backends),
      rows_(discretized.rows),
      is_one_program_(discretized.is_one_program),
      work_per_cell_(std::max(1.0, static_cast<double>(discretized.work_per_cell) / kBinomialWork)) {
  const Index needed = kBytesPerColumn * discretized.columns;
  if (needed <= backends_->memory_budget(backends_->host())) return;
  throw CannotDiscretize(
      fmt::format("the channel has {} columns, which need {} MB however it is tiled; raise `memory_limit`, "
                  "narrow the ranges, or raise `tol`",
                  discretized.columns, (needed >> 20) + 1));
}

std::unique_ptr<Channel> ModelRows::on_host(const Table& points) {
  RowSource rows = source(points);
  rows.use = RowsUse::kOneOfSeveral;
  return backends_->open(rows, nullptr);
}

std::unique_ptr<Channel> ModelRows::for_sweeps(const Table& points, Method method, RowsUse use) {
  RowSource rows = source(points);
  rows.use = use;
  const Workload workload{
      .cells = cells_per_row_ * points.size(), .method = method, .work_per_cell = work_per_cell_};
  rows.cells_to_share = is_one_program_ ? workload.cells : 0;
  rows.method = method;
  return backends_->open(rows, backends_->card_for(workload));
}

/// It keeps what it needs to build the rows again.
RowSource ModelRows::source(const Table& points) {
  // A scan's size shows only as it is refined, so the rows are sized again whenever their number doubles.
  if (points.size() > 2 * sized_for_) size_rows(points);
  const auto load = [rows = rows_, all = std::make_shared<Table>(points)](Backend& backend,
                                                                          std::span<const Index> list) {
    return rows(backend, some_points(*all, list));
  };
  return {points.size(), load, most_row_bytes_};
}

void ModelRows::size_rows(const Table& points) {
  const Index count = sized_for_ = points.size();
  const std::vector<Index> sample{count / 6, count / 2, 5 * count / 6};
  const Shape shape = rows_(backends_->host(), some_points(points, sample))->shape();
  most_row_bytes_ = static_cast<double>(shape.columns + 1) * (sizeof(double) + sizeof(Run));
  cells_per_row_ = shape.cells / std::ssize(sample);
}

Family host_family(const RunContext& context, const Discretized& discretized) {
  return [rows = std::make_shared<ModelRows>(context, discretized)](const Table& points) {
    return rows->on_host(points);
  };
}

FineModel fine_model(const Spec& spec, const Setting& setting, int level, const RunContext& context) {
  constexpr double kTolerance = 1e-9;
  constexpr int kExtraRoughLevels = 2;
  const auto own_spec = std::make_shared<const Spec>(spec);
  const auto experiment = std::make_shared<const Experiment>(*own_spec, setting, context);
  Resolution resolution = Resolution::for_tolerance(kTolerance);
  for (int k = 0; k < std::ssize(experiment->discretized_variables()); ++k) {
    resolution =
        resolution.refined(k, level + (experiment->discretized_variables()[k].rough ? kExtraRoughLevels : 0));
  }
  Discretized discretized = experiment->discretize(resolution);
  return {[own_spec, experiment, rows = host_family(context, discretized)](const Table& points) {
            return rows(points);
          },
          std::move(discretized)};
}

}  // namespace pirp::model
