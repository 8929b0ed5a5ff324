# The diagnosis's and the advisor's thresholds and rule tables. A file given with --rules has the same layout and holds
# only what differs: numbers and lists replace these, and a table (a key that ends in _table) gains
# or changes entries, or loses one that is set to null.
#
# `recoverable` is the part of the wasted time that a remedy is assumed to win back.

disabled: []  # names of checks

report:
  high_share: 0.05  # of the step at stake, for a finding of high priority
  medium_share: 0.03
  minor_share: 0.005  # findings with less are folded into one line
  outlier_factor: 1.5  # a rank stands out with this many times its peers' stake,
  outlier_share: 0.01  # if the difference is at least this part of the step
  evidence_rows: 1000  # listed for one finding

environment:
  # A variable is found if it is set although `avoid` is `any`, has one of the values `avoid`, is
  # set to other than `expect`, or, set or not, is below `at_least` or lacks `contains`.
  # `stalls` lists the values that put the device's free time at stake.
  variable_table:
    ASCEND_GLOBAL_LOG_LEVEL:
      expect: "3"
      stalls: ["0", "1"]
      meaning:
        en: How much CANN logs; below 3 (errors), every operator writes to the log.
        cn: CANN 的日志级别；低于 3（错误）时每个算子都会写日志。
      remedy: {en: export ASCEND_GLOBAL_LOG_LEVEL=3, cn: export ASCEND_GLOBAL_LOG_LEVEL=3}
    HCCL_RDMA_TC:
      avoid: [any]
      meaning:
        en: The traffic class of RDMA packets; one that the switches do not expect costs bandwidth.
        cn: RDMA 报文的流量类别；与交换机配置不一致会降低带宽。
      remedy:
        en: Make sure that HCCL_RDMA_TC is 4 times the network's DSCP value (default 132).
        cn: 请确认 HCCL_RDMA_TC 等于网络 DSCP 值的 4 倍（默认 132）。
    HCCL_RDMA_SL:
      avoid: [any]
      meaning:
        en: The service level of RDMA packets; one without flow control loses packets.
        cn: RDMA 报文的服务等级；所选等级未开启流控时会丢包。
      remedy:
        en: Make sure that HCCL_RDMA_SL is the NIC's PFC priority (0 to 7, default 4).
        cn: 请确认 HCCL_RDMA_SL 等于网卡的 PFC 优先级（0 到 7，默认 4）。
    ACLNN_CACHE_LIMIT:
      at_least: 10000
      meaning:
        en: How many prepared aclnn operators the host keeps for reuse.
        cn: Host 侧缓存以供复用的 aclnn 算子个数。
      remedy:
        en: If the host holds the device back, export ACLNN_CACHE_LIMIT=100000
        cn: 若瓶颈在 Host 侧，请执行 export ACLNN_CACHE_LIMIT=100000
    HOST_CACHE_CAPACITY:
      at_least: 1
      meaning:
        en: How many recent dynamic shapes the host caches, at a cost in memory; 0 caches none.
        cn: Host 侧缓存的动态 shape 个数，会占用内存；0 表示不缓存。
      remedy: {en: export HOST_CACHE_CAPACITY=20, cn: export HOST_CACHE_CAPACITY=20}
    PYTORCH_NPU_ALLOC_CONF:
      contains: expandable_segments:True
      meaning:
        en: The allocator's settings; without expandable segments, device memory fragments.
        cn: 内存分配器的配置；未开启可扩展内存段时容易产生碎片。
      remedy:
        en: Add expandable_segments:True to PYTORCH_NPU_ALLOC_CONF.
        cn: 请在 PYTORCH_NPU_ALLOC_CONF 中加入 expandable_segments:True。
    ASCEND_LAUNCH_BLOCKING:
      avoid: ["1"]
      stalls: ["1"]
      meaning:
        en: Makes the host wait for each kernel, which is meant for debugging.
        cn: 使 Host 等待每个算子执行完毕，仅用于调试。
      remedy: {en: export ASCEND_LAUNCH_BLOCKING=0, cn: export ASCEND_LAUNCH_BLOCKING=0}
    HCCL_ALGO:
      avoid: [any]
      meaning:
        en: Forces one algorithm on collectives, which HCCL otherwise chooses by size and topology.
        cn: 强制指定集合通信算法；不设置时 HCCL 会按数据量和拓扑自动选择。
      remedy: {en: unset HCCL_ALGO, cn: unset HCCL_ALGO}

memory_operators:
  min_total_us: 10000
  remedy_table:
    aclMallocMemInner:
      en: Add expandable_segments:True to PYTORCH_NPU_ALLOC_CONF, so that memory is reused.
      cn: 请在 PYTORCH_NPU_ALLOC_CONF 中加入 expandable_segments:True，使内存得到复用。
    aclrtFreePhysical: &frees
      en: >-
        Remove calls of torch.npu.empty_cache(). If there are none, memory is nearly full and the
        allocator is giving it back, so use a smaller batch.
      cn: 请删除 torch.npu.empty_cache() 调用；若没有该调用，说明内存将满、分配器在归还内存，请减小 batch。
    aclrtFree: *frees

small_packets:
  sdma_small_mb: 16
  rdma_small_mb: 1
  max_small_share: 0.2
  recoverable: 0.5

bandwidth_contention:
  sdma_bandwidth_gb_s: 18
  min_bandwidth_share: 0.8

retransmission:
  min_ms: 4000

byte_alignment:
  alignment_bytes: 512
  min_bytes: 512
  recoverable: 0.5

aicpu:
  min_duration_us: 20
  # The data types with which an operator runs on the AI Core, by the CANN version from which they
  # apply. `others` stands for every operator not named; `output` defaults to `input`.
  type_table:
    7.0.RC1:
      cast: &cast {input: float float32 float16 bool int32 uint8 uint32 int64 uint64 dt_bf16}
      tensorequal: {input: float float32 float16 bool int32 uint8 int8, output: bool}
      equal: {input: float float32 float16 bool int32 uint8 int8 int64, output: bool}
      nonzero: {input: float16 bool dt_bf16, output: int64}
      mul: {input: float float32 float16 bool int32 uint8 uint32 int64 uint64 dt_bf16 int8}
      others:
        input: float float32 float16 bool int32 uint8 uint32 int64 uint64 dt_bf16 int8 int16 uint16
    7.0.0:
      cast: *cast
      tensorequal:
        {input: float float32 float16 bool int32 uint8 int8 dt_bf16 float64, output: bool}
      equal:
        {input: float float32 float16 bool int32 uint8 int8 int64 dt_bf16 float64, output: bool}
      nonzero: {}
      mul: {input: float float32 float16 bool int32 uint8 int8 int64 dt_bf16 float64 complex64}
      others:
        input: >-
          float float32 float16 bool int32 uint8 int8 int64 dt_bf16 float64 complex64 int16
          complex128
  remedy_table:
    index:
      en: Replace indexing by a tensor with index_select, or with a multiplication by a mask.
      cn: 请将张量索引改为 index_select，或改为与掩码相乘。
    indexput: &indexput
      en: Replace assignment through a mask or an index tensor with torch.where or masked_fill.
      cn: 请将通过掩码或索引张量的赋值改为 torch.where 或 masked_fill。
    indexputv2: *indexput
    nonzero:
      en: Avoid nonzero, whose result has no fixed shape, by computing with the mask itself.
      cn: nonzero 的输出 shape 不固定，请直接用掩码参与计算以避免调用它。
    argmin:
      en: Use CANN 7.0.RC1 or later, where ArgMin runs on the AI Core.
      cn: 请使用 CANN 7.0.RC1 或更高版本，其中 ArgMin 在 AI Core 上执行。

# In these three, a pipe that is busy for at least its share of a kernel's time bounds the kernel.
cube_performance:
  min_traffic_mib: 100
  alignment: 256
  mac: 0.8
  mte2: 0.95
  listed: 5
  recoverable: 0.25

attention_performance:
  alignment: 128
  mte2: 0.8
  vec: 0.75
  fixpipe: 0.75
  listed: 5
  recoverable: 0.25

vector_performance:
  min_type_share: 0.01
  min_type_us: 1000000
  vec_mte2_mte3: 0.9
  mte2: 0.7
  mte3: 0.7
  vec: 0.7
  listed: 5
  recoverable: 0.25

block_dim:
  ai_cores: 0  # 0 takes the dump's, as with the vector cores
  vector_cores: 0
  recoverable: 0.25

no_bound:
  bound_ratio: 0.8
  min_duration_us: 20
  recoverable: 0.25

frequency:
  min_drop: 0.05

graph_fusion:
  file_suffix: Build.txt
  recoverable: 0.5
  alias_table:
    MM: MatMul|MatMulV2|BatchMatMul|BatchMatMulV2
    DX: Conv2DBackpropInputD|Conv2DTransposeD|Deconvolution
    EW: Relu|Pow|Add|Sub|Mul|Div|Abs|Ceil|Log|Sqrt|Exp|LeakyRelu
  # Chains of operator types from producer to consumer, in any letter case. `A|B` is either type,
  # and a leading `A{2}` is two producers.
  pass_table:
    FlashAttentionFusionPass: [MM Mul Softmax|SoftmaxV2 MM]
    FlashAttentionFusionPass_V2: [MM Mul TransData Softmax|SoftmaxV2 MM]
    BMMStridedSliceDGeluFusionPass: [MM StridedSliceD Relu]
    BMMConfusionTransposeDFusionPass: [MM ConfusionTransposeD Relu]
    BMMConfusionTransposeDFusionPass_V2: [MM ConfusionTransposeD]
    Conv2DAddGroupNormFusionPass: [Conv2D Add GroupNorm]
    RMSnormAddFusionPass: [RMSnorm Add]
    ConvToFullyConnectionFusionPass: [Conv]
    ZConcatv2dFusionPass: [ConcatV2d ConcatV2d]
    BatchMatMulReduceMeanFusionPass: [MM Add Relu ReduceMean]
    PadDepthwiseConv2dFusionPass: [PadD DepthwiseConv2D]
    ConvBatchnormFusionPass: [Conv2d|Conv3d|DepthwiseConv2d Batchnorm]
    AConv2dMulFusion: [Conv2d|Conv3d Mul]
    TBEConvAddFusion: [Conv2d|Conv3d Add]
    ZBNupdateReluV2Conv2DBNreducePass: [BNTrainingUpdate ReluV2 Conv2D BNTrainingReduce]
    ASplitConv2dConcatPass: [MM Cast]
    MatMulBiasAddFusionPass: [MM BiasAdd|Add]
    Conv2DbpInputBiasAddFusionPass: [Conv2DBackpropInput BiasAdd]
    BatchMatmulV2ReduceFusionPass: [BatchMatMulV2 ReduceSumD]
    BatchMatmulV2ReduceFusionPass_V2: [BatchMatMulV2 Cast ReduceSumD]
    Conv3DbpInputBiasAddFusionPass: [Conv3DBackpropInputD BiasAdd]
    AFullyConnectionReshapePass: [FullyConnection Reshape]
    GemmTransFusionPass: [Transpose Gemm]
    Resnet50DbnDwFusionPass: [BNTrainingReduceGrad Conv2DBackpropFilterD]
    CastReluCastFusionPass: [Cast Relu Cast]
    PadConv2dFusionPass: [PadD|PadDV3 Conv2D]
    Conv2DTransposeBatchnormFusionPass: [Conv2dTranspose BatchNorm|BNInference]
    AvgPoolV2GradFusionPass: [AvgPoolV2Grad]
    DropOutDoMaskFusionPass: [DropOutDoMaskV3D]
    ConvCastFusionPass: [Conv2D Cast, SplitV]
    ConvCastFusionPass_V2: [Conv2D TransData Cast]
    StridedSliceConcatFusionPass: ["StridedSliceD{2} ConcatD"]
    AInplaceAddFusionPass: [InplaceAdd]
    AInplaceSubFusionPass: [InplaceSub]
    AInplaceUpdateFusionPass: [InplaceUpdate]
    TbeConv3dElemwisePass: [Conv3D EW]
    TbeConv3dDxElemwisePass: [Conv3dBackpropInput AddN LeakyReluGrad]
    TbeConv3dDxElemwisePass_V2: [Conv3dBackpropInput LeakyReluGrad]
    MatMulDropoutDoMaskV3dFusionPass: [MatMul Dropout_do_mask_v3_d|DropOutDoMaskV3D Add]
    BatchMatMulDropoutDoMaskV3dFusionPass: [BatchMatMul Dropout_do_mask_v3_d|DropOutDoMaskV3D Add]
    MatmulReduceSumUbFusion: [BatchMatMul ReduceSum]
    TbeBatchMatMulElementWiseFusionPass: [BatchMatMul|GEMM EW]
    ATbeMatMulElemwiseFusionPass: [MatMul|GEMM EW]
    MatmulConfusiontransposeUbFusion: [MatMul matmul_transpose]
    TbeFullyconnectionElemwiseDequantFusionPass: [BatchMatMul|MatMul|FullyConnection EW]
    BatchMatmulConfusiontransposeUbFusion: [BatchMatMul batchmatmul_transpose]
    TbeConvSigmoidMulQuantFusionPass: [Conv Sigmoid Mul Quant]
    TbeConv2DReluv2Pass: [Conv2D ReluV2]
    TbeConvDoubleInFusionPass: [Conv2D EW EW]
    TbeConv2dAddClipMulDivFusionPass: [Conv2D Add Clip Mul Div]
    TbeConv2dAddClipMulDivFusionPass_V2: [Conv2D Add Clip Mul]
    TbeConv2dAddRelu6MulMulFusionPass: [Conv2D|DepthwiseConv2D Add Relu6 Mul Mul]
    ConvClipByValueFusionPass: [Conv2D EW]
    TbeAippConvReluMaxpoolingFusion: [Conv2D EW MaxPool|MaxPoolv3]
    TbeReduceElemwiseFusionPass: [EW CommReduce]
    TbeReadSelectEltwiseFusionPass: [ReadSelect EW]
    TbeEltwiseWriteSelectFusionPass: [EW write_select]
    TbeEltwiseFusionPass: [EW EW]
    TbeConvBnreduceFusionPass: [Convolution bn_reduce]
    TbeBnupdateEltwiseFusionPass: [bn_update EW]
    TbeConv2DBackpropElemwiseFusionPass: [DX Add|ReluGradV2]
    TbeDxElemwisePass: [DX LeakyRelu|Prelu]
    TbeConv2dBackpropRequantFusionPass: [DX AscendRequant]
    TbeDwTransdataFusionPass: ["TransData{2} Conv2DBackpropFilter"]
    TbeDxTransdataFusionPass: ["TransData{2} Conv2DBackpropInput"]
    TbeEltwiseCastFusionPass: [Relu|Add|Mul|Sqrt Cast]
    TbeEltwiseCastFusionPass_V2: [Cast Relu|Add|Mul|Sqrt]
    TbeConv2DBackpropDequantFusionPass: [DX AscendDequant]
  # Passes whose first operator must also feed the one at this place in the chain, counted from 0.
  shortcut_table:
    TbeConvSigmoidMulQuantFusionPass: 2

affinity_api:
  recoverable: 0.25
  # For a CANN version, the newest PyTorch that it offers these APIs to.
  torch_table:
    6.3.RC2: 1.11.0
  # Consecutive aten ops, or an optimizer's `X.step`, by the CANN version from which an API can
  # replace them. `a|b` is either op, `a?` an optional one, `a{0,2}` up to two. A later version's
  # entry for the same API replaces the earlier one.
  sequence_table:
    6.3.RC2:
      torch_npu.npu_confusion_transpose:
        - permute|transpose contiguous? reshape|view
        - reshape|view contiguous? permute|transpose
      torch_npu.fast_gelu: [gelu]
      torch_npu.npu_scaled_masked_softmax: ["softmax mul? masked_fill_|add"]
      optimizer.clip_grad_norm_fused_: [add reciprocal mul]
      torch_npu.optim.NpuFusedAdamW: [AdamW.step]
      torch_npu.optim.NpuFusedSGD: [SGD.step]
      torch_npu.optim.NpuFusedAdadelta: [Adadelta.step]
      torch_npu.optim.NpuFusedLamb: [Lamb.step]
      torch_npu.optim.NpuFusedAdamP: [AdamP.step]
      torch_npu.optim.NpuFusedBertAdam: [BertAdam.step]
      torch_npu.optim.NpuFusedRMSprop: [RMSprop.step]
      torch_npu.optim.NpuFusedRMSpropTF: [RMSpropTF.step]
      torch_npu.optim.NpuFusedAdam: [Adam.step]
    7.0.RC1:
      torch_npu.npu_fusion_attention:
        - matmul add? mul? masked_fill_|add? softmax dropout? matmul
      torch_npu.npu_rotary_mul:
        - chunk|slice neg cat mul{0,2} add
    7.0.0:
      torch_npu.npu_rms_norm:
        - pow? mean? add? rsqrt mul type_as?
      torch_npu.npu_swiglu:
        - slice|chunk silu mul
        - slice|chunk mul silu
        - slice|chunk sigmoid mul mul
        - slice|chunk mul sigmoid mul
        - slice|chunk mul mul sigmoid
    8.0.RC1:
      torch_npu.npu_geglu: [slice|chunk gelu mul, slice|chunk mul gelu]
      torch_npu.npu_group_norm_silu: [group_norm silu]
      torch.addmm: [mul mul add]
      torch_npu.npu_add_layer_norm: [add layer_norm]
    8.0.RC3:
      mindspeed.ops.npu_matmul_add: [matmul add]
      mindspeed.ops.npu_moe_token_permute: [argsort argsort index_select]
      mindspeed.ops.npu_moe_token_unpermute: [index_select mul reduce_sum]

operator_dispatch:
  min_count: 20

sync_batch_norm:
  min_count: 20

synchronize_stream:
  max_sync_share: 0.5

gc:
  min_duration_us: 1000

conjectured_gc:
  min_gap_us: 200000
  max_acl_share: 0.01
  max_acl_calls_per_us: 0.0001

fusible_sequences:
  min_length: 3
  max_length: 10
  host_bound_below: 0.4  # execution time / wall time
  mte_bound_above: 0.8  # time moving data / core time
  min_occurrences: 6
  min_wall_share: 0.01
  recoverable: 0.25

dataloader:
  min_duration_us: 10000

# The diagnosis. An outlier exceeds the fast end of its peers by `deviations` of the job's own
# spread, kept between `least` and `most`; in single steps, by `least_once`. For paces these are
# shares of the peers' pace, for pauses and idle time shares of the step. `least_cost` is the share
# of the steps struck that mending it must save.
#
# Sources. [qwen3] the real four-rank dump of that name; [NVRx] nvidia-resiliency-ext, which alarms
# at 0.75 of the best rank's pace; [FALCON] Wu et al., ATC 2025, which flags groups at 1.2 times their
# like; [Lin] Lin et al., OSDI 2025, whose replay errs by 1.3% of the step at the median;
# [simulated] chosen on simulated jobs, for want of real ones.
diagnosis:
  outliers:
    deviations: 3  # the usual three sigma,
    per_test: 0.5  # and this many more for each e-fold of tests, as for an exponential tail
    stands_apart: 3  # times the next offender's excess; else they take turns [simulated]
    few: 0.25  # unless no more than this share offend, and so often
    chance: 0.01  # that turns would have it with this probability [simulated]
    clear_gap: 1.5  # spreads between the fast and the rest: the fast alone then give the spread [simulated]
    enough_clusters: 4  # hosts or teams, for their differences to tell the spread [simulated]
  reading:
    same_time: 0.025  # ranks whose compute differs by less are alike: half of slow_device.least
    idle: {least: 0.005, least_once: 0.015, most: 0.1}  # below what any host rule accuses
    idle_across_stages: {least: 0.02, least_once: 0.1, most: 0.04}  # as host_pause.least_cost
    idle_share: 0.05  # from which a stage's host calls are read: the advisor's high priority
    stall_share: 0.02  # or from which, summed over the stages, its long gaps are: host_pause.least_cost
    overlap_share: 0.05  # from which a price needs more ranks' kernels [simulated]
    least_overlap: 0.005  # from which the price of pauses does, if they reach stall_share [simulated]
    hiding_share: 0.25  # of the step: a delay from which the hosts' limit may lie behind it [simulated]
    host_share: 0.5  # of the step without the delay: dispatch that takes longer may limit it [simulated]
    dear_mb: 200  # of a rank's events, half a second's reading: from here on a host is taken to need
    slowest_launch_us: 150  # at most this long; the real dumps of small models show 113 to 141 us
    barrier_share: 0.03  # idle in barriers or unexplained stalls, which hides the culprit's
    references: 6  # healthy ranks read beside suspects: enough for a spread
    sample: 32  # ranks read to price a fault in a job that overlaps or is host-bound
  slow_device:
    # Like kernels of two healthy devices agree within 2% [qwen3]; a third more is a fault [NVRx].
    pace: {least: 0.05, least_once: 0.1, most: 0.33}
    # Without shapes, more work looks the same; healthy peers agree within 0.2% [qwen3].
    load: {least: 0.07, least_once: 0.15, most: 100}
    attention: {least: 0.25, least_once: 100, most: 100}  # [NVRx]
    clock: {least: 0.06, least_once: 0.1, most: 0.1}  # 1800 to 1700 MHz
    beyond_team: 0.02  # more compute time than a rank with the same data [qwen3]
    explained: 0.33  # of a slowdown, by the clock or by the cube: vector kernels feel both less
    same_traffic: 0.002  # more megabytes than this mean more tokens; equal shapes give equal sizes
    longer_sequences: 1.5  # attention's excess over the matmuls': 2 for those, 1 for a fault
    packed_share: 0.15  # of the ranks have attention that varies by pace.least_once: packing [simulated]
    same_work: 0.1  # two estimates of a loss that agree this closely show peers with the same work [simulated]
    hiccup: 0.67  # of its loss in a single run of one kernel: chance, unless it costs much [simulated]
    evenness: 0.7  # of its time that is slow; a busy expert slows only its own layers [simulated]
    least_cost: 0.01  # [Lin]
  host_pause:
    # Python's young collections are shorter than 5 ms, and come to every rank.
    pause: {least: 0.015, least_once: 0.03, most: 100, shortest_once_us: 5000}
    # With no call to show for it; Linux may keep a thread off its core for 20 ms.
    silence: {least: 0.05, least_once: 0.1, most: 100, shortest_once_us: 20000}
    comparable: 0.35  # of a suspect's pauses: if others pause that long,
    common: 0.25  # and are this share of them, pauses come to all in turn [simulated]
    beyond_young: 2.5  # times the others' collections, for one that is as short as those [simulated]
    long_capture: 8  # steps, from which a named pause may be shorter than that [simulated]
    recurring: 3  # steps: a pause in fewer may be a preemption, or a collection that comes to all [simulated]
    lone_reader: 0.1  # of the step, with no other dataloader to compare with [simulated]
    main_call: 0.5  # of the stalls, for one call to be named
    least_cost: 0.02  # [Lin]
  slow_dispatch:
    pace: {least: 0.2, least_once: 0.8, most: 0.5}  # [FALCON]; a process jitters from step to step
    least_cost: 0.015  # [Lin]
  unexplained_idle:
    idle: {least: 0.06, least_once: 0.12, most: 100}  # healthy peers differ by up to 2.7% [qwen3]
    across_stages: {least: 0.15, least_once: 100, most: 100}  # [simulated]
    steady_share: 0.35  # of its own time: more than the slowest healthy host adds [simulated],
    steady_share_if_bound: 0.7  # twice that where the healthy hosts hold their devices back too,
    steady_factor: 3  # or this many times its peers' idle time
    idle_of_overlap: 0.1  # of its overlapped time: the least idle time that its peers count as having [simulated]
    enough_ops: 8  # in a step, to tell a stall from a steady lag [simulated]
    stall_share: 0.6  # of the excess in two gaps: a stall, not a steady lag
    least_cost: 0.025  # twice the replay's error [Lin]
    least_cost_once: 0.055  # its error in one step of ten [Lin]
  slow_link:
    pace: {least: 0.2, least_once: 0.5, most: 0.3}  # [FALCON]
    unlike: 0.6  # beside links that carry other traffic [simulated]
    follows: 0.8  # of the slowest link's excess: below it, a link of its ring only keeps pace
    most_of: 0.75  # of a port's or a host's links
    network_links: 4  # that no port or host explains
    port_gb_per_s: 22  # an Atlas A2's 200 Gbit/s, less its headers
    held_back:  # where every ring has a slow link, which all others wait for
      of_port: 0.92  # the most that their fastest links then reach [simulated]
      slowest_port_gb_per_s: 10  # 80% of 100 Gbit/s, from which msprof-analyze calls RDMA slow
      contrast: 0.1  # between the slowest two hosts' links and the fastest: half of pace.least
      fewest_links: 3  # between two hosts, for a median of them
      follows: 0.87  # as above, of the medians between two hosts, which are steadier
    timeout_us: 1000000  # no slow link takes this long over one op: it is an RDMA timeout
    timeout_factor: 4  # if its traffic also takes this many times as long as it should [simulated]
    spared_share: 0.1  # of a slow link's traffic has ops at full speed: it retransmits [simulated]
    least_cost: 0.015  # [Lin]
  slow_group:
    pace: {least: 0.25, least_once: 1, most: 1}  # [FALCON], with room for the clocks' errors
    steady_share: 0.6  # of its transfers that are slow; if fewer are, they stall
    least_cost: 0.022  # [simulated]
  hosts:
    most_ranks: 0.6  # of a host's ranks with one cause make it the host's
  price:
    least_mean_cost: 0.01  # of the mean step [Lin]
    least_of_worst_step: 0.1  # a step that a fault costs less was not struck: the replay's error [simulated]
    proven_delay: 0.05  # of the step: a device or link proven to lose this much stands even if other work hides it
    jointly_within: 2  # ranks of one cause whose delays are within this factor get one price
    unmatched_share: 0.05  # of the ops lack a counterpart: delays cannot be followed [simulated]
  imbalance:
    heavy_stage: 0.06  # more compute than a typical stage: beyond slow_device.pace.least,
    far_heavier_stage: 0.25  # or this much, even if moving its work would gain little [NVRx]
    heavy_rank: 0.03  # more than the mean of its stage: beyond the noise of [qwen3]
    also_heavy: 0.6  # of the heaviest's excess: those that have as much are named with it [simulated]
    least_cost: 0.01  # [Lin]
  changes:
    least_cost: 0.02  # of the step, as host_pause.least_cost,
    least_share: 0.05  # and of the difference: less is within the replay's error [Lin]
    replay_error: 0.1  # of a saving, to weigh it against the measured steps [simulated]
    replay_miss: 0.6  # of a saving: the most that the measured steps may add to it [simulated]
    rerun: 0.005  # of the step, by which a job's runs differ however steady each is [simulated]
    noise: 0.03  # of the step, with no cause to show for it: healthy peers differ by 2.7% [qwen3]
    without_cause: 1.5  # times the noise, from which a difference is listed as unknown [simulated]
    preemption_us: 20000  # as host_pause.silence
    work: 0.02  # more kernels, compute or traffic; like kernels agree within 2% [qwen3]
    device:
      pace: {shared: 0.02, alone: 0.05}  # likewise; and as slow_device.pace.least
      clock: 0.02  # 1800 to 1750 MHz
      beyond: 0.15  # a kernel that slows this much more than its clock or memory has its own cause
    host:
      pace: {shared: 0.1, alone: 0.2}  # healthy hosts are 10% apart [simulated]; [FALCON]
      apart: 1.5  # deviations of the ranks from their twins, by which shared rises [simulated]
      pause_factor: 1.5  # [simulated]
      many_pauses: 16  # in all, whose sum is then known within a quarter
    transfer: {shared: 0.1, alone: 0.2}  # [simulated]; [FALCON]
    large_mb: 4  # from which an op's time is its links' rate, whatever its group
  opportunities:
    least_gain: 0.005  # of the step: what the advisor folds into one line
    overlapped: 0.2  # of a group's traffic in the background: it is overlapped already
    sharded: 0.25  # of the compute between its first op and its last: it moves a layer at a time
    bucket_mb: 160  # Megatron's default of 40 million gradients, in FP32
    hccs_gb_per_s: 19  # of one link, where the job has none to measure [qwen3]
    matmul_slowdown: 1.5  # beside the faster matmuls: the layers' own lie within 1.4 [qwen3]
    vector_slowdown: 2  # beside the median: kernels that write in place list half their bytes
    shortest_kernel_us: 20  # shorter ones are bound by their start-up, whatever their shapes
    vocabulary: 4000  # the least width of the logits on one rank
  steps:
    warm_up: 0.1  # of the step, that a typical rank works or idles longer in the first [simulated]
    far_warm_up: 0.5  # or that every rank does with its waits at barriers, or a few far apart [simulated]
    cut_off: 0.9  # of the usual number of ops, in the last
  shards:  # into which a large step is cut
    least_ops: 400000  # of a shard: about 50 MB
    most: 128  # beyond which the hub's work outweighs a shard's
    most_shared_ops: 128  # a rank and step, of a group that is cut: each is an exchange in a replay
