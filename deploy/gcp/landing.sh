#!/bin/sh
# Makes the bucket that batch loads, uploads and APIs' pages land in, and lets the platform run transfers into it. It may be run again.
# Run platform.sh first. LOCATION is that of the BigQuery datasets.
set -eu
usage='usage: landing.sh PROJECT BUCKET LOCATION'
project=${1:?$usage}
bucket=gs://${2:?$usage}
location=${3:?$usage}
platform=serviceAccount:eclusa-platform@$project.iam.gserviceaccount.com

gcloud services enable storage.googleapis.com storagetransfer.googleapis.com --project="$project"
gcloud storage buckets describe "$bucket" --project="$project" >/dev/null 2>&1 ||
	gcloud storage buckets create "$bucket" --project="$project" --location="$location" --uniform-bucket-level-access --public-access-prevention
gcloud storage buckets add-iam-policy-binding "$bucket" --member="$platform" --role=roles/storage.objectAdmin
gcloud projects add-iam-policy-binding "$project" --member="$platform" --role=roles/storagetransfer.user --condition=None

# Google makes the project's transfer agent when it is first asked for. The token goes by standard input, to stay out of ps.
echo "Authorization: Bearer $(gcloud auth print-access-token)" |
	curl --fail --silent --show-error --header @- --header "X-Goog-User-Project: $project" \
		"https://storagetransfer.googleapis.com/v1/googleServiceAccounts/$project"
number=$(gcloud projects describe "$project" --format='value(projectNumber)')
for role in legacyBucketWriter objectViewer; do
	gcloud storage buckets add-iam-policy-binding "$bucket" --role="roles/storage.$role" \
		--member="serviceAccount:project-$number@storage-transfer-service.iam.gserviceaccount.com"
done
