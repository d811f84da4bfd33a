#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Merges the reports in a bucket or a directory into one profile, on Apache Spark.

Run it with spark-submit. The result is the same, byte for byte, as that of one
"profcollectctl inject --output branch-list". Documentation/fleet.md has an example.
"""
import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any, Iterable, Iterator, NamedTuple

from pyspark import SparkContext

REPORTS_PER_PARTITION = 2000
# A report is named by a UUID, which ends in the ID of its device.
REPORT_NAME = re.compile(r'[0-9a-f]{8}-[0-9a-f]{4}-1[0-9a-f]{3}-[0-9a-f]{4}-([0-9a-f]{12})\.zip$')


class Sum(NamedTuple):
    profile: bytes
    messages: list[str]


class Source:
    """A directory that every executor can read, or s3://BUCKET/PREFIX."""

    def __init__(self, url: str) -> None:
        self.is_bucket = url.startswith('s3://')
        self.bucket, _, self.prefix = url.removeprefix('s3://').partition('/')
        self.directory = Path(url.removeprefix('file://')).absolute()

    def connect(self) -> Any:
        if not self.is_bucket:
            return None
        import boto3
        return boto3.client('s3')

    def list(self) -> Iterator[str]:
        if not self.is_bucket:
            yield from map(str, self.directory.rglob('[!.]*.zip'))
            return
        pages = self.connect().get_paginator('list_objects_v2')
        for page in pages.paginate(Bucket=self.bucket, Prefix=self.prefix):
            yield from (item['Key'] for item in page.get('Contents', []) if item['Key'].endswith('.zip'))

    def fetch(self, client: Any, name: str, scratch: str) -> str:
        """Returns a local path of the report. Its last component is the report's own name."""
        if not self.is_bucket:
            return name
        path = Path(tempfile.mkdtemp(dir=scratch), Path(name).name)
        path.write_bytes(client.get_object(Bucket=self.bucket, Key=name)['Body'].read())
        return str(path)


def device_in_report(path: str) -> str:
    try:
        with zipfile.ZipFile(path) as report, report.open('config.json') as config:
            return bytes(json.loads(config.read(1 << 20))['node_id']).hex()
    except Exception:
        # The helper will name the report, if it is damaged.
        return ''


def by_device(source: Source, names: Iterable[str]) -> Iterator[tuple[str, str]]:
    client = source.connect()
    for name in names:
        if match := REPORT_NAME.search(name):
            yield match[1], name
            continue
        with tempfile.TemporaryDirectory() as scratch:
            yield device_in_report(source.fetch(client, name, scratch)), name


def inject(helper: str, arguments: list[str], paths: Iterable[str]) -> Sum:
    command = [helper, 'inject', '-j1', '--output', 'branch-list', '--allow-empty', '-o', '-', '@-']
    result = subprocess.run(command + arguments, input=os.fsencode('\n'.join(paths)), capture_output=True)
    messages = result.stderr.decode(errors='replace')
    if result.returncode:
        raise RuntimeError(f'{helper} has failed with status {result.returncode}:\n{messages}')
    return Sum(result.stdout, messages.splitlines())


def merge_partition(helper: str, arguments: list[str], source: Source,
                    pairs: Iterable[tuple[str, str]]) -> Iterator[Sum]:
    client = source.connect()
    with tempfile.TemporaryDirectory() as scratch:
        paths = [source.fetch(client, name, scratch) for _, name in pairs]
        if paths:
            yield inject(helper, arguments, paths)


def merge_sums(helper: str, first: Sum, second: Sum) -> Sum:
    with tempfile.NamedTemporaryFile() as a, tempfile.NamedTemporaryFile() as b:
        Path(a.name).write_bytes(first.profile)
        Path(b.name).write_bytes(second.profile)
        both = inject(helper, [], [a.name, b.name])
    return Sum(both.profile, first.messages + second.messages + both.messages)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('source', help='a directory, or s3://BUCKET/PREFIX')
    parser.add_argument('options', nargs='*', help='after --, options for inject, such as --since')
    parser.add_argument('-o', '--out', required=True, help='write the profile to this local file')
    parser.add_argument('--helper', default='profcollectctl', help="the helper's path on the executors")
    parser.add_argument('--partitions', type=int,
                        help=f'default: one for each {REPORTS_PER_PARTITION} reports, or for each core')
    return parser.parse_intermixed_args()


def main() -> None:
    arguments = parse_arguments()
    helper, options, source = arguments.helper, arguments.options, Source(arguments.source)
    names = sorted(source.list())
    if not names:
        sys.exit(f'{arguments.source} holds no report')
    spark = SparkContext(appName='profcollect merge')
    count = arguments.partitions or max(len(names) // REPORTS_PER_PARTITION, spark.defaultParallelism)

    # Repeats cannot be taken out of a sum, so all of a device's reports must meet in one partition.
    total: Sum = (spark.parallelize(names, count)
                  .mapPartitions(lambda part: by_device(source, part))
                  .partitionBy(count)
                  .mapPartitions(lambda part: merge_partition(helper, options, source, part))
                  .treeReduce(lambda first, second: merge_sums(helper, first, second)))
    spark.stop()
    for message in sorted(total.messages):
        print(message, file=sys.stderr)
    staged = Path(arguments.out + '.tmp')
    staged.write_bytes(total.profile)
    staged.replace(arguments.out)
    print(f'Merged {len(names)} reports in {count} partitions into {arguments.out}')


if __name__ == '__main__':
    main()
