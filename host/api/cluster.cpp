#include "pirp/cluster.hpp"

#include "host/api/dealing.hpp"
#include "host/cluster/shards.hpp"
#include "pirp/error.hpp"
#include "pirp/version.hpp"
#include "solvers/resume.hpp"

namespace pirp {

std::unique_ptr<Cluster> Cluster::join(std::string_view purpose) {
  const std::uint64_t digest = Digest().add<char>(std::string_view(kVersion)).add<char>(purpose).value();
  std::unique_ptr<cluster::Node> node = cluster::Node::join(digest);
  return node ? std::unique_ptr<Cluster>(new Cluster(std::move(node))) : nullptr;
}

Cluster::Cluster(std::unique_ptr<cluster::Node> node) : node_(std::move(node)) {}
Cluster::~Cluster() = default;

bool Cluster::is_leader() const { return node_->rank() == 0; }

void Cluster::serve() {
  if (is_leader()) throw InputError("the leader of a cluster runs commands; only the others serve");
  cluster::Shards shards(*node_);
  node_->serve([&](cluster::Ask what, cluster::Packet& request) {
    return what == cluster::Ask::kMembers ? answer_share(*this, request) : shards.answer(what, request);
  });
}

}  // namespace pirp
