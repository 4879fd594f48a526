#include "libcore/passes/pipeline.h"

#include "libcore/passes/manager.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/matching.h"
#include "libcore/passes/rewriting/rewriter.h"

namespace ovtrim {
namespace {

using passes::lists;
using passes::Pass;
using passes::Rewriter;

// What is known of a pass even where its code was trimmed away.
struct Stage {
  const char* key;
  const char* triggers;
  const char* anchors;
};

constexpr Stage kRepeatedStages[] = {
#define STEP(...)
#define SWEEP(key, triggers, summary) {#key, triggers, ""},
#define RULE(key, triggers, anchors, summary) {#key, triggers, anchors},
#include "libcore/passes/pass_list.inc"
#undef STEP
#undef SWEEP
#undef RULE
};

constexpr std::string_view kDynamicShapes = "?";

// Models settle in two to four rounds. The limit keeps the time linear whatever the graph.
constexpr int kMostRounds = 12;

std::string name_of_pass(std::string key) {
  std::ranges::replace(key, '_', '-');
  return key;
}

void visit_layers(const Graph& graph, FunctionRef<void(const Node&)> visit) {
  for (const Node* node : graph.ordered_nodes()) {
    if (!node->constant) visit(*node);
    for (const Body& body : node->bodies) visit_layers(*body.graph, visit);
  }
}

class Pipeline {
 public:
  Pipeline(Graph& graph, const PassOptions& options, PassReport& report)
      : graph_(graph), manager_(graph, options, report), context_{options, report, {}} {}

  void run() {
    try {
      run_passes();
    } catch (const Error&) {
      // A pass that is missing may be why a later one failed, and is what the user must hear of.
      if (missing_.empty()) throw;
    }
    OVTRIM_CHECK(missing_.empty(),
                 "this runtime lacks passes that the model needs: %s. Add the model to `ovtrim trim --keep-ir`, or to "
                 "the usage from `ovtrim collect`, and build again",
                 missing_.c_str());
  }

 private:
  void run_passes() {
    const PassOptions& options = context_.options;
    if (!options.shapes.empty()) run_step("set_shapes");
    if (!options.preprocessing.empty()) run_step("preprocess");
    run_step("remove_dead_code");
    simplify();
    if (!options.conversions.empty() && run_step("convert_precision") > 0) simplify();
    if (options.weight_type != ElementType::dynamic) run_step("compress_weights");
  }

  const Pass* choose(const char* key) {
    const std::string name = name_of_pass(key);
    if (!manager_.is_enabled(name)) return nullptr;
    const Pass* pass = passes::find_pass(key);
    if (!pass && !lists(missing_, name)) missing_ += (missing_.empty() ? "" : " ") + name;
    return pass;
  }

  int64_t run_step(const char* key) {
    const Pass* pass = choose(key);
    if (!pass) return 0;
    return manager_.run(name_of_pass(key),
                        [&](Graph& graph) { return pass->step(graph, context_.options, context_.report); });
  }

  // Goes round until every pass has seen the graph as it now is.
  void simplify() {
    graph_.remove_dead_nodes();
    context_.ledger.open(graph_);
    survey();
    constexpr size_t kCount = std::size(kRepeatedStages);
    for (size_t turn = 0, idle = 0; idle < kCount && turn < kMostRounds * kCount; ++turn, ++idle) {
      if (run_stage(kRepeatedStages[turn % kCount]) == 0) continue;
      survey();
      idle = -1;
    }
  }

  int64_t run_stage(const Stage& stage) {
    const std::vector<const OpType*> anchors = ops_among(stage.anchors);
    const bool is_triggered =
        stage.triggers == kDynamicShapes ? has_dynamic_shapes_ : !ops_among(stage.triggers).empty();
    const Pass* pass = is_triggered && !anchors.empty() ? choose(stage.key) : nullptr;
    if (!pass) return 0;
    if (stage.key == std::string_view("fold_constants")) context_.report.declined_folds.clear();
    return manager_.run(name_of_pass(stage.key), [&](Graph&) {
      context_.rewrites = 0;
      for (Rewriter& rewriter : rewriters_) {
        if (pass->sweep) {
          pass->sweep(rewriter);
          continue;
        }
        rewriter.sweep([&](Node& node) {
          if (std::ranges::find(anchors, &node.op()) == anchors.end()) return;
          if (Value* replacement = pass->rule(rewriter, node)) rewriter.replace(node.output(), *replacement);
        });
      }
      return context_.rewrites;
    });
  }

  // The model's ops that `types` names; all of them if it is empty.
  std::vector<const OpType*> ops_among(std::string_view types) const {
    std::vector<const OpType*> found;
    for (const OpType* op : ops_) {
      if (types.empty() || lists(types, op->name)) found.push_back(op);
    }
    return found;
  }

  void survey() {
    rewriters_.clear();
    ops_.clear();
    has_dynamic_shapes_ = false;
    survey(graph_);
  }

  // Bodies come before their graph, whose rewriting may remove them.
  void survey(Graph& graph) {
    Rewriter rewriter(graph, context_);
    for (const Node* node : rewriter.nodes()) {
      if (std::ranges::find(ops_, &node->op()) == ops_.end()) ops_.push_back(&node->op());
      has_dynamic_shapes_ |= node->output_count() > 0 && !node->output().shape.is_static();
      for (const Body& body : node->bodies) survey(*body.graph);
    }
    rewriters_.push_back(std::move(rewriter));
  }

  Graph& graph_;
  PassManager manager_;
  passes::RewriteContext context_;
  std::vector<Rewriter> rewriters_;
  std::vector<const OpType*> ops_;
  bool has_dynamic_shapes_ = false;
  std::string missing_;
};

}  // namespace

PassReport optimize(Graph& graph, const PassOptions& options) {
  PassReport report;
  visit_layers(graph,
               [&](const Node& node) { report.removed_layers.push_back({node.name, std::string(node.type())}); });
  Pipeline(graph, options, report).run();
  std::unordered_set<std::string_view> survivors;
  visit_layers(graph, [&](const Node& node) { survivors.insert(node.name); });
  std::erase_if(report.removed_layers,
                [&](const RemovedLayer& layer) { return layer.name.empty() || survivors.contains(layer.name); });
  return report;
}

std::vector<PassInfo> list_passes() {
  static constexpr const char* kRows[][2] = {
#define STEP(key, summary) {#key, summary},
#define SWEEP(key, triggers, summary) {#key, summary},
#define RULE(key, triggers, anchors, summary) {#key, summary},
#include "libcore/passes/pass_list.inc"
  };
  std::vector<PassInfo> passes;
  for (const auto& [key, summary] : kRows) passes.push_back({name_of_pass(key), summary});
  return passes;
}

const std::string& checked_pass_name(const std::string& name) {
  constexpr std::string_view kKeys =
#undef STEP
#undef SWEEP
#undef RULE
#define STEP(key, ...) " " #key
#define SWEEP STEP
#define RULE STEP
#include "libcore/passes/pass_list.inc"
      ;
  const std::string names = name_of_pass(std::string(kKeys.substr(1)));
  OVTRIM_CHECK(lists(names, name), "there is no pass '%s'; these exist: %s", name.c_str(), names.c_str());
  return name;
}

}  // namespace ovtrim
