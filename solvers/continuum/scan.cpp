#include "solvers/continuum/scan.hpp"

namespace pirp::continuum {

DomainScan::DomainScan(Mesh mesh, const Family& family, const RunContext& context)
    : mesh_(std::move(mesh)),
      family_(family),
      context_(context),
      points_(table_of(mesh_.points, static_cast<int>(mesh_.points[0].size()))) {}

Channel& DomainScan::rows() {
  if (!rows_) rows_ = family_(points_);
  return *rows_;
}

std::vector<double> DomainScan::values(const Objective& objective) {
  if (rows_) return objective(points_, *rows_);
  // What the mesh found while it was made serves the first call.
  std::vector<double> values = std::exchange(mesh_.values, {});
  values.resize(points_.size(), NAN);
  Index at_once = kFewRows;
  for (Index next = 0; next < points_.size();) {
    std::vector<Index> missing;
    Table some{points_.width};
    for (; next < points_.size() && some.size() < at_once; ++next) {
      if (!std::isnan(values[next])) continue;
      missing.push_back(next);
      some.push_back(points_[next]);
    }
    if (missing.empty()) break;
    const std::unique_ptr<Channel> rows = family_(some);
    const std::vector<double> found = objective(some, *rows);
    for (std::size_t k = 0; k < missing.size(); ++k) values[missing[k]] = found[k];
    at_once = rows_at_once(rows->shape(), context_);
  }
  return values;
}

}  // namespace pirp::continuum
