"""Layers, losses, optimisers and loaders."""

from __future__ import annotations

from thc_torch._rows import (
    Call,
    Restore,
    Retry,
    Row,
)
from thc_torch._table.owners import EITHER, F

_OPTIM = "torch:optim"
_SCHEDULERS = f"{_OPTIM}.lr_scheduler"
_UPSAMPLE = "interpolate upsample upsample_nearest upsample_bilinear"
_DROPOUT = "dropout dropout2d dropout3d"
_CONVOLVE = "conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d"
_POOL_AND_NORMALISE = "max_pool2d avg_pool2d adaptive_avg_pool2d batch_norm group_norm pad"
_CLOSED_FORMS = "{StepLR,MultiStepLR,ExponentialLR,CosineAnnealingLR}"

LAYERS = [
    Row(
        "`grid_sample` and `affine_grid` align corners",
        Call(F, "grid_sample affine_grid", "layers.align_corners"),
        sign=r"\b(grid_sample|affine_grid)\((?!(?:[^()]|\([^()]*\))*align_corners)",
        versions="..1.3",
    ),
    Row(
        "linear upsampling aligns corners",
        Call(F, "interpolate upsample", "layers.align_linear_corners"),
        sign=r"(?i:upsample)\(.*linear",
        versions="..0.3",
    ),
    Row(
        "a fractional `scale_factor` only chooses the size",
        Call(F, _UPSAMPLE, "layers.size_from_scale"),
        sign=r"\bscale_factor *= *\(?\d*\.\d*[1-9]",
        versions="..1.5",
    ),
    Row(
        "smooth interpolation to a length of 1 samples the start, not the middle",
        Call(F, "interpolate upsample", "layers.one_pixel_is_the_first"),
        versions="..1.9",
    ),
    Row(
        "`affine_grid` puts a side of length 1 at -1, not at 0",
        Call(F, "affine_grid", "layers.one_point_is_a_corner"),
        versions="..1.2",
    ),
    Row(
        "a pooling window may be larger than the picture",
        Retry(F, "avg_pool2d max_pool2d", "layers.window_overhangs"),
    ),
    Row("`Conv1d` takes a kernel of two dimensions", Retry(F, "conv1d", "layers.convolve_as_the_weight_says")),
    Row(
        "`dropout` gives a plain tensor for a Parameter, so that storing it registers nothing",
        Call(F, _DROPOUT, "layers.dropout_gives_no_parameter"),
        versions="..0.4",
    ),
    Row(
        "`F.dropout` is off unless it is told `training=True`",
        Call(F, _DROPOUT, "layers.dropout_is_off"),
        sign=r"\b(F|functional)\.dropout(2d|3d)?\((?!.*training)",
        versions="..0.4",
    ),
    Row(
        "`dropout3d` drops along dimension 1, whatever the number of dimensions",
        Call(F, "dropout3d", "layers.drop_channels_of_a_batch"),
        versions="..1.10",
    ),
    Row(
        "the result of a ReLU can be changed in place",
        Call(F, "relu", "layers.relu_keeps_its_input"),
        Call(EITHER, "relu", "layers.relu_keeps_its_input"),
        versions="..1.9",
    ),
    Row(
        "the weights of batch and instance normalisation begin random",
        Call("torch:nn.modules.batchnorm._NormBase", "reset_parameters", "layers.uniform_weight"),
        sign=r"\bnn\.BatchNorm\dd\(",
        versions="..1.1",
    ),
    Row(
        "once `track_running_stats` is turned off, batch normalisation uses the batch's statistics, also in `eval`",
        Call(F, "batch_norm", "layers.untracked_uses_the_batch"),
        sign=r"\.track_running_stats *= *False",
        versions="..1.0",
    ),
    Row(
        "once `track_running_stats` is turned off, batch normalisation uses the batch's statistics, and still "
        "updates its own",
        Call(F, "batch_norm", "layers.untracked_still_updates"),
        sign=r"\.track_running_stats *= *False",
        versions="1.1..1.5",
    ),
    Row(
        "instance and group normalisation take a single pixel",
        Retry(F, "instance_norm", "layers.normalise_one_element"),
        Retry(F, "group_norm", "layers.normalise_groups_of_one"),
    ),
    Row(
        "batch normalisation takes an epsilon of 0, as in `BatchNorm2d(n, False)`",
        Retry(F, "batch_norm", "layers.normalise_with_no_epsilon"),
    ),
    Row(
        "`train` takes any truth value, a convolution takes `True` for 1, and an RNN takes NumPy's integers",
        Retry("torch:nn.Module", "train", "layers.train_if_true"),
        Retry(F, _CONVOLVE, "layers.with_plain_integers"),
        Retry("torch:nn.RNNBase", "__init__", "layers.with_plain_integers"),
    ),
    Row(
        "a `ModuleDict` sorts the keys of a plain dictionary",
        Call("torch:nn.ModuleDict", "update", "layers.add_in_order_of_names"),
        versions="..1.6",
    ),
    Row(
        "`del` leaves the names of a `Sequential`'s other layers",
        Call("torch:nn.Sequential", "__delitem__", "layers.delete_without_renumbering"),
        versions="..1.12",
    ),
    Row(
        "a convolution pads with zeros in every `padding_mode` but `circular`",
        Call("torch:nn.modules.conv._ConvNd", "__init__", "layers.other_modes_pad_with_zeros"),
        sign=r"\bpadding_mode *= *.(reflect|replicate)",
        versions="..1.4",
    ),
    Row(
        "a convolution's circular padding is for both sides together",
        Call("torch:nn.modules.conv._ConvNd", "__init__", "layers.halve_circular_padding"),
        sign=r"\bpadding_mode *= *.circular",
        versions="..1.4",
    ),
    Row(
        "cuDNN computes in full precision, not in TF32. That is slower, and holds for the whole process from the "
        "project's first convolution or RNN on a GPU; `torch.backends.cudnn.allow_tf32 = True` after that undoes it",
        Call(F, _CONVOLVE, "layers.turn_tf32_off"),
        Call("torch:nn.RNNBase", "check_input", "layers.turn_tf32_off"),
        versions="..1.6",
    ),
    Row(
        "convolution, pooling, normalisation, padding and interpolation give a contiguous tensor",
        Call(F, f"{_CONVOLVE} {_UPSAMPLE} {_POOL_AND_NORMALISE}", "tensors.pack_input"),
        versions="..1.4",
    ),
    Row(
        "on the CPU, pooling, normalisation and padding give a contiguous tensor",
        Call(F, _POOL_AND_NORMALISE, "tensors.pack_input_on_the_cpu"),
        versions="1.5..1.9",
    ),
    Row(
        "a convolution on the CPU gives a contiguous tensor",
        Call(F, _CONVOLVE, "tensors.pack_input_on_the_cpu"),
        versions="1.5..1.11",
    ),
    Row(
        "the loss is 0, not NaN, when every target is ignored or has no weight",
        Call(F, "cross_entropy nll_loss", "losses.zero_if_all_ignored"),
        sign=r"\bignore_index *=",
        versions="..1.10",
    ),
    Row(
        "binary cross entropy takes a target of another shape",
        Retry(F, "binary_cross_entropy", "losses.bce_of_equal_count"),
    ),
    Row(
        "binary cross entropy is 27.6, not 100, for a certain mistake, and takes any target",
        Call(F, "binary_cross_entropy", "losses.bce_with_epsilon"),
        sign=r"\bBCELoss\(|\bbinary_cross_entropy\(",
        versions="..1.4",
    ),
    Row(
        "binary cross entropy takes a target outside 0 to 1",
        Call(F, "binary_cross_entropy", "losses.bce_of_any_target"),
        versions="1.5..1.13",
    ),
    Row(
        "`cosine_similarity` takes each norm before it broadcasts",
        Call(F, "cosine_similarity", "losses.cosine_of_own_norms"),
        versions="..1.9",
    ),
    Row(
        "`cosine_similarity` applies its epsilon to the product of the norms",
        Call(F, "cosine_similarity", "losses.cosine_clamps_the_product"),
        sign=r"\bcosine_similarity\(|\bCosineSimilarity\(",
        versions="..1.11",
    ),
    Row(
        "`pairwise_distance` and the triplet loss measure along dimension 1, not the last",
        Call(F, "pairwise_distance", "losses.distance_over_channels"),
        Call(F, "triplet_margin_loss", "losses.triplets_over_channels"),
        sign=r"\bpairwise_distance\(|\bPairwiseDistance\(",
        versions="..1.9",
    ),
    Row(
        "`kl_div` passes over a target that is not positive",
        Call(F, "kl_div", "losses.divergence_of_positive_targets"),
        versions="..1.12",
    ),
    Row(
        "the L1 loss has a gradient of 1 where it is zero",
        Call(F, "l1_loss", "losses.l1_rises_at_zero"),
        versions="..1.3",
    ),
    Row(
        "the ranking and cosine losses broadcast their arguments, and class weights may have any shape",
        Retry(F, "margin_ranking_loss", "losses.ranking_of_any_shapes"),
        Retry(F, "cosine_embedding_loss", "losses.embedding_of_any_shapes"),
        Retry(F, "cross_entropy nll_loss", "losses.flatten_class_weights"),
    ),
    Row(
        "`pack_padded_sequence` takes lengths on a GPU",
        Retry("torch:nn.utils.rnn", "pack_padded_sequence", "layers.lengths_on_the_cpu"),
    ),
]

TRAINING = [
    Row(
        "`zero_grad` leaves zeros, so weights that a step did not use still move",
        Call("torch:nn.Module", "zero_grad", "training.leave_zeros"),
        Call(f"{_OPTIM}.Optimizer", "zero_grad", "training.leave_zeros"),
        sign=r"\.zero_grad\(\)",
        versions="..1.13",
    ),
    Row(
        "Adam adds its epsilon before the bias correction",
        Call(f"{_OPTIM}.Adam", "__init__ __setstate__", "training.add_epsilon_early"),
        sign=r"\boptim\.Adam\b",
        versions="..1.2",
    ),
    Row(
        "SGD and Adam leave the weight decay in the gradient",
        Call(f"{_OPTIM}.{{SGD,Adam}}", "__init__ __setstate__", "training.leave_decay_in_gradient"),
        versions="..1.4",
    ),
    Row(
        "an optimiser may step between two passes backward through one graph",
        Call(f"{_OPTIM}.Optimizer", "__init__ __setstate__", "training.step_unseen_by_autograd"),
        versions="..1.4",
    ),
    Row(
        "Adam's `betas` may be integers",
        Retry(f"{_OPTIM}.Adam", "__init__", "training.betas_as_floats"),
        sign=r"\bbetas *= *\(0,",
    ),
    Row(
        "an optimiser copies the state that it loads",
        Call(f"{_OPTIM}.Optimizer", "load_state_dict", "training.load_a_copy"),
        versions="..1.13",
    ),
    Row(
        "`clip_grad_norm_` returns a number",
        Call("torch:nn.utils", "clip_grad_norm_ clip_grad_norm", "training.norm_is_a_number"),
        versions="..1.4",
    ),
    Row(
        "each scheduler but `ReduceLROnPlateau` is an `_LRScheduler`",
        Call(f"{_SCHEDULERS}.LRScheduler", "__init__", "training.restore_base_of_schedulers"),
        versions="..1.13",
    ),
    Row(
        "`StepLR` takes a whole float as its step",
        Retry(f"{_SCHEDULERS}.StepLR", "__init__", "training.step_size_may_be_a_float"),
    ),
    Row(
        "a scheduler's first `step` begins epoch 0",
        Call(f"{_SCHEDULERS}.LRScheduler", "__init__", "training.begin_before_first_epoch"),
        sign=r"\blr_scheduler\.(?!Reduce)\w+[()]",
        versions="..1.0",
    ),
    Row(
        "a scheduler computes the rate from the epoch, and not from the last rate",
        Call(f"{_SCHEDULERS}.{_CLOSED_FORMS}", "get_lr", "training.rates_from_epoch"),
        versions="..1.0 1.2..1.3",
    ),
    Row(
        "a scheduler leaves the rate as it is at epoch 0, and only there",
        Call(f"{_SCHEDULERS}.{{ExponentialLR,CosineAnnealingLR}}", "get_lr", "training.epoch_0_is_the_start"),
        versions="1.1..1.1 1.4..1.13",
    ),
    Row(
        "a cosine schedule resumes from the optimiser's rate",
        Call(f"{_SCHEDULERS}.CosineAnnealingLR", "get_lr", "training.resume_from_last_rate"),
        versions="1.4..1.11",
    ),
    Row(
        "a scheduler's `step(epoch)` asks its `get_lr`, also a subclass's",
        Call(f"{_SCHEDULERS}.LRScheduler", "step", "training.step_to_epoch"),
        versions="..1.3",
    ),
    Row(
        "a scheduler that is given `last_epoch` begins at that epoch",
        Call(f"{_SCHEDULERS}.LRScheduler", "__init__", "training.resume_at_last_epoch"),
        versions="1.1..1.3",
    ),
    Row(
        "a scheduler takes `verbose`, and ignores it",
        Call(f"{_SCHEDULERS}.ReduceLROnPlateau", "__init__", "training.drop_plateaus_verbose"),
        Retry(
            f"{_SCHEDULERS}.{{LRScheduler,LambdaLR,CosineAnnealingWarmRestarts,OneCycleLR,ReduceLROnPlateau}}",
            "__init__",
            "training.drop_verbose",
        ),
        Retry(f"{_SCHEDULERS}.{_CLOSED_FORMS}", "__init__", "training.drop_verbose"),
        sign=r"(LR|Plateau)\(.*\bverbose *=",
    ),
    Row(
        "`Sampler.__init__` takes the data set",
        Call("torch:utils.data.Sampler", "__init__", "dataloader.ignore_source", for_libraries=True),
    ),
    Row(
        "a loader can shuffle when tensors are on the GPU by default",
        Call("torch:utils.data.{RandomSampler,SubsetRandomSampler}", "__iter__", "dataloader.shuffle_on_the_cpu"),
        sign=r"\bset_default_tensor_type\(.*cuda",
    ),
    Row(
        "a loader shuffles with the generator that `manual_seed` sets",
        Call("torch:utils.data.RandomSampler", "__iter__", "dataloader.shuffle_with_default_generator"),
        versions="..1.6",
    ),
    Row(
        "a loader draws a seed that it does not use, and then shuffles with that generator",
        Call("torch:utils.data.RandomSampler", "__iter__", "dataloader.shuffle_after_drawing_seed"),
        versions="1.7..1.8",
    ),
    Row(
        "a loader's iterator has `next`",
        Restore("torch:utils.data.dataloader._BaseDataLoaderIter", {"next": "builtins:next"}),
        sign=r"(?i:iter).*\.next\(\)",
    ),
    Row(
        "the private `_get_stream` takes a device's number",
        Call("torch.nn.parallel._functions:", "_get_stream", "dataloader.stream_by_number", for_libraries=True),
        sign=r"\b_get_stream\(",
    ),
    Row(
        "a script that declares `--local_rank` gets the launcher's `--local-rank`",
        Call("argparse:ArgumentParser", "parse_known_args", "stdlib.local_rank_with_underscore", for_libraries=True),
        sign=r"--local_rank",
    ),
]
