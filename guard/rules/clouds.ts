import type { Rules } from './rule.ts';

const TERRAFORM = 'terraform|tofu|terragrunt|tf';

// biome-ignore format: a table reads best with a row to a line
export const CLOUDS = {
  'infrastructure.destroy': {
    action: 'ask',
    reason: 'This destroys managed infrastructure, or the state that records it.',
    safer: 'terraform plan -destroy, or the preview of the tool',
    commands: [
      [`${TERRAFORM} destroy|force-unlock|taint`, 'terraform destroy', 'terraform plan -destroy'],
      [`${TERRAFORM} apply -destroy`, 'terraform apply -destroy', 'terraform apply'],
      [`${TERRAFORM} state rm|push|mv`, 'terraform state rm a', 'terraform state list'],
      [`${TERRAFORM} workspace delete`, 'terraform workspace delete a', 'terraform workspace list'],
      ['terragrunt run-all|run destroy', 'terragrunt run-all destroy', 'terragrunt run-all plan'],
      ['pulumi destroy|down', 'pulumi destroy', 'pulumi preview'],
      ['pulumi stack rm', 'pulumi stack rm a', 'pulumi stack ls'],
      ['cdk|cdktf destroy', 'cdk destroy', 'cdk synth'],
      ['serverless|sls|sst remove', 'sls remove', 'sls package'],
      ['sam delete', 'sam delete', 'sam build'],
      ['azd down', 'azd down', 'azd show'],
      ['aws-nuke|cloud-nuke', 'aws-nuke', 'man aws-nuke'],
    ],
  },
  'infrastructure.apply': {
    action: 'ask',
    reason: 'This changes real infrastructure, and may replace or delete parts of it.',
    safer: 'terraform plan, or the preview of the tool',
    commands: [
      [`${TERRAFORM} apply`, 'terraform apply', 'terraform plan'],
      ['terragrunt run-all|run apply', 'terragrunt run-all apply', 'terragrunt run-all plan'],
      ['pulumi up|update', 'pulumi up', 'pulumi preview'],
      ['cdk|cdktf deploy', 'cdk deploy', 'cdk diff'],
      ['az deployment ... create --mode=complete', 'az deployment group create --mode Complete', 'az deployment group create'],
      ['ansible -a=*state=absent*|-a=*reboot*|-a=shutdown* !--check|-C', 'ansible all -a reboot', 'ansible all -a uptime'],
      ['ansible-playbook *teardown*|*destroy*|*wipe*|*prod* !--check|-C|--syntax-check|--list-*', 'ansible-playbook prod.yml', 'ansible-playbook prod.yml --check'],
    ],
  },
  'cloud.delete': {
    action: 'ask',
    reason: 'This deletes or takes down something in a cloud or on a hosting platform.',
    safer: 'List or describe it first, and check the account.',
    commands: [
      ['aws s3 rm|rb', 'aws s3 rm s3://a/b', 'aws s3 ls'],
      ['aws s3 mv s3:* --recursive', 'aws s3 mv s3://a . --recursive', 'aws s3 mv a s3://a'],
      ['aws * delete-*|batch-delete-*|terminate-*|purge-*|deregister-*|schedule-key-deletion|disable-key|close-account|stop-instances|stop-db-*|release-address|stop-logging', 'aws ec2 terminate-instances', 'aws ec2 describe-instances'],
      ['aws route53 change-resource-record-sets', 'aws route53 change-resource-record-sets', 'aws route53 list-hosted-zones'],
      ['gcloud compute instances stop|reset', 'gcloud compute instances stop a', 'gcloud compute instances list'],
      ['az vm deallocate|stop', 'az vm stop', 'az vm list'],
      ['gsutil rm|rb', 'gsutil rm gs://a', 'gsutil ls'],
      ['rclone cleanup|rmdirs|dedupe !-n', 'rclone cleanup a:', 'rclone cleanup a: -n'],
      ['hdfs|hadoop -rm|-rmr|-format', 'hdfs dfs -rm a', 'hdfs dfs -ls'],
      ['linode-cli|hcloud|doctl|openstack ... rebuild', 'hcloud server rebuild a', 'hcloud server list'],
      ['aws|gcloud|az --desired-count=0|--desired-capacity=0|--num-nodes=0|--node-count=0', 'aws ecs update-service --desired-count 0', 'aws ecs update-service --desired-count 2'],
      ['heroku pg:reset|pg:backups:restore|pg:copy|maintenance:on|config:unset', 'heroku pg:reset', 'heroku pg:info'],
      ['heroku ps:scale *=0', 'heroku ps:scale web=0', 'heroku ps:scale web=2'],
      ['fly|flyctl scale count 0', 'fly scale count 0', 'fly scale count 2'],
      ['fly|flyctl secrets unset', 'fly secrets unset A', 'fly secrets list'],
      ['firebase hosting:disable|database:set', 'firebase hosting:disable', 'firebase serve'],
      ['railway down', 'railway down', 'railway status'],
      ['vault secrets|auth disable', 'vault secrets disable a', 'vault secrets list'],
      ['vault operator seal', 'vault operator seal', 'vault operator members'],
    ],
  },
  'cloud.access': {
    action: 'ask',
    reason: 'This makes something public, or grants access to a cloud account.',
    commands: [
      ['aws --acl=public-read*', 'aws s3 cp a s3://a --acl public-read', 'aws s3 cp a s3://a --acl private'],
      ['aws s3api put-bucket-policy', 'aws s3api put-bucket-policy', 'aws s3api get-bucket-policy'],
      ['aws iam attach-*-policy|put-*-policy|create-access-key|create-login-profile|add-user-to-group', 'aws iam create-access-key', 'aws iam list-users'],
      ['aws ec2 authorize-security-group-ingress --cidr=0.0.0.0/0', 'aws ec2 authorize-security-group-ingress --cidr 0.0.0.0/0', 'aws ec2 authorize-security-group-ingress --cidr 10.0.0.0/8'],
      ['aws rds --publicly-accessible', 'aws rds modify-db-instance --publicly-accessible', 'aws rds modify-db-instance'],
      ['gcloud ... add-iam-policy-binding|set-iam-policy|remove-iam-policy-binding', 'gcloud projects set-iam-policy a', 'gcloud projects get-iam-policy a'],
      ['gsutil iam|acl ch|set', 'gsutil acl set a', 'gsutil acl get a'],
      ['az role assignment create', 'az role assignment create', 'az role assignment list'],
    ],
  },
  'cloud.production': {
    action: 'ask',
    reason: 'This deploys to what may be production, or changes production.',
    safer: 'Use a preview or staging target.',
    commands: [['vercel|netlify|ntl --prod !build|ls|list|logs|pull|inspect|env', 'vercel --prod', 'vercel build --prod']],
  },
} satisfies Rules;

/** A destroying verb raises `cloud.delete` for these. */
export const CLOUD_PROGRAMS = `aws gcloud gsutil az azcopy oci ibmcloud aliyun doctl linode-cli hcloud scw vultr-cli civo
  openstack heroku fly flyctl vercel netlify wrangler firebase supabase railway render amplify eb copilot cf dokku pscale
  neonctl neon turso s3cmd mc rclone b2 databricks vault consul`;
