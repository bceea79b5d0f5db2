# Fails a merge request that changes files under someone else's claim.
# Add this job to .gitlab-ci.yml and set REFCOORD_SOURCE.
refcoord:
  image: python:3.12
  variables:
    # Anything that `pip install` accepts, such as git+<URL of your copy of refcoord>@<commit>.
    REFCOORD_SOURCE: ""
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - pip install "${REFCOORD_SOURCE:?Set it in .gitlab-ci.yml}"
  script:
    - |
      if [ -n "${CI_MERGE_REQUEST_IID-}" ]; then
        base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
        branch=$CI_MERGE_REQUEST_SOURCE_BRANCH_NAME
        # A fork can name its branch after a claim holder's.
        if [ "$CI_MERGE_REQUEST_SOURCE_PROJECT_ID" != "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
          branch=""
        fi
      else
        base=$CI_COMMIT_BEFORE_SHA
        branch=$CI_COMMIT_BRANCH
      fi
      head=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}
      refcoord check --base "$base" --head "$head" ${branch:+--branch "$branch"}
