"""Gives datasets to the trainers' own code, as far as they go before the first step of training.

    python real_trainers.py JOBS.json

Each job is a program's name and a path. For each it prints what the program printed, and what it made of the dataset;
that is null if it stopped. Their process pools are swapped for threads, as each process would import torch again.
"""

import io
import json
import logging
import multiprocessing
import os
import sys
import tempfile
import traceback
import warnings
from contextlib import redirect_stderr, redirect_stdout
from multiprocessing.pool import ThreadPool
from pathlib import Path
from unittest.mock import patch


def nnunet(folder, work):
    """Verify, take the fingerprint, plan, preprocess, and load a batch of each side of each fold."""
    import torch
    from nnunetv2.experiment_planning.dataset_fingerprint.fingerprint_extractor import DatasetFingerprintExtractor
    from nnunetv2.experiment_planning.experiment_planners.default_experiment_planner import ExperimentPlanner
    from nnunetv2.experiment_planning.plan_and_preprocess_api import extract_fingerprint_dataset
    from nnunetv2.preprocessing.preprocessors.default_preprocessor import DefaultPreprocessor
    from nnunetv2.training.dataloading.data_loader import nnUNetDataLoader
    from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer

    class SmallSample(DatasetFingerprintExtractor):
        def __init__(self, *arguments, **settings):
            super().__init__(*arguments, **settings)
            self.num_foreground_voxels_for_intensitystats = 1000  # for a hundred million

    roles = ("raw", "preprocessed", "results")
    folders = {f"nnUNet_{role}": str(folder.parents[1] / f"nnUNet_{role}") for role in roles}
    with (
        patch.dict(os.environ, folders),
        patch.object(multiprocessing.get_context("spawn"), "Pool", ThreadPool),
        patch("nnunetv2.utilities.utils.Pool", ThreadPool),
    ):
        extract_fingerprint_dataset(1, SmallSample, 1, check_dataset_integrity=True, verbose=False)
        planner = ExperimentPlanner(1)
        plans = planner.plan_experiment()
        DefaultPreprocessor(verbose=False).run(1, "3d_fullres", "nnUNetPlans", 1)
        plans["continue_training"] = False
        trainer = nnUNetTrainer(plans, "3d_fullres", 0, planner.dataset_json, torch.device("cpu"))
        trainer.do_split()
        splits = json.loads(Path(trainer.preprocessed_dataset_folder_base, "splits_final.json").read_text())
        folds, patch_size = [], trainer.configuration_manager.patch_size
        for trainer.fold in range(len(splits)):
            sides = trainer.get_tr_and_val_datasets()
            for side in sides:
                list(map(side.load_case, side.identifiers))
                next(nnUNetDataLoader(side, 2, patch_size, patch_size, trainer.label_manager))
            folds.append([side.identifiers for side in sides])
    return {
        "folds": folds,
        "schemes": trainer.configuration_manager.normalization_schemes,
        "reader": plans["image_reader_writer"],
        "outputs": trainer.label_manager.num_segmentation_heads,
    }


def auto3dseg(task, work):
    """Set up the run, analyse the data, and list the cases of each fold and those to predict."""
    from monai.apps.auto3dseg import AlgoEnsembleBestN, AutoRunner
    from monai.auto3dseg.utils import datafold_read
    from monai.bundle import ConfigParser

    runner = AutoRunner(str(work), str(task), algo_gen=False, train=False, ensemble=False)
    runner.set_analyze_params({"device": "cpu", "worker": 0})
    runner.run()
    AlgoEnsembleBestN().set_infer_files(runner.dataroot, runner.datalist_filename)

    summary = ConfigParser.load_config_file(runner.datastats_filename)["stats_summary"]
    folds = (datafold_read(runner.datalist_filename, runner.dataroot, fold) for fold in range(runner.num_fold))
    return {
        "folds": [[list(map(_name, side)) for side in sides] for sides in folds],
        "channels": summary["image_stats"]["channels"]["max"],
        "values": summary["label_stats"]["labels"],
    }


def monailabel(folder, work):
    """Open the datastore as the server does, and load what training would get."""
    from monai.transforms import LoadImaged
    from monailabel.config import settings
    from monailabel.datastore.local import LocalDatastore

    datastore = LocalDatastore(str(folder), extensions=settings.MONAI_LABEL_DATASTORE_FILE_EXT)
    loaded = [LoadImaged(("image", "label"), ensure_channel_first=True)(entry) for entry in datastore.datalist()]
    return {
        "channels": sorted({len(case["image"]) for case in loaded}),
        "scans": sorted(datastore.list_images()),
        "trained": sorted(map(_name, datastore.datalist())),
        "values": sorted({int(value) for case in loaded for value in case["label"].unique()}),
    }


def torchio(datalist, work):
    """Normalise, encode, and draw patches around the labels and evenly."""
    import torchio as tio

    for entry in json.loads(datalist.read_text())["training"]:
        images = entry["image"] if isinstance(entry["image"], list) else [entry["image"]]
        image = tio.ScalarImage([datalist.parent / name for name in images])
        subject = tio.Subject(image=image, label=tio.LabelMap(datalist.parent / entry["label"]))
        subject = tio.ZNormalization()(subject)
        next(tio.UniformSampler((8, 8, 12))(subject))
        subject.check_consistent_space()
        if subject.label.num_channels > 1:
            tio.OneHot(3)(subject)
        next(tio.WeightedSampler(4, "label")(subject))
    return {}


def _name(entry):
    first = entry["image"][0] if isinstance(entry["image"], list) else entry["image"]
    return Path(first).name.partition(".nii")[0]


PROGRAMS = {program.__name__: program for program in (nnunet, auto3dseg, monailabel, torchio)}


def run(program, path):
    printed, made = io.StringIO(), None
    handler = logging.StreamHandler(printed)
    logging.getLogger().addHandler(handler)
    with tempfile.TemporaryDirectory() as work, redirect_stdout(printed), redirect_stderr(printed):
        try:
            with warnings.catch_warnings():  # so that each job gets its own
                made = PROGRAMS[program](Path(path), Path(work))
        except Exception:
            traceback.print_exc()
    logging.getLogger().removeHandler(handler)
    return {"log": printed.getvalue(), "made": made}


if __name__ == "__main__":
    print("\n" + json.dumps([run(*job) for job in json.loads(Path(sys.argv[1]).read_text())]))
