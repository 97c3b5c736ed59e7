import type { Rules } from '../rule.ts';

const TERRAFORM = 'terraform|tofu|terragrunt|tf';

export const CLOUDS = {
  'infrastructure.destroy': {
    action: 'ask',
    reason: 'This destroys managed infrastructure, or the state that records it.',
    safer: 'terraform plan -destroy, or the preview of the tool',
    commands: [
      `${TERRAFORM} destroy|force-unlock|taint`,
      `${TERRAFORM} apply -destroy`,
      `${TERRAFORM} state rm|push|mv`,
      `${TERRAFORM} workspace delete`,
      'terragrunt run-all|run destroy',
      'pulumi destroy|down',
      'pulumi stack rm',
      'cdk|cdktf destroy',
      'serverless|sls|sst remove',
      'sam delete',
      'azd down',
      'aws-nuke|cloud-nuke',
    ],
  },
  'infrastructure.apply': {
    action: 'ask',
    reason: 'This changes real infrastructure, and may replace or delete parts of it.',
    safer: 'terraform plan, or the preview of the tool',
    commands: [
      `${TERRAFORM} apply`,
      'terragrunt run-all|run apply',
      'pulumi up|update',
      'cdk|cdktf deploy',
      'az deployment ... create --mode=complete',
      'ansible -a=*state=absent*|-a=*reboot*|-a=shutdown* !--check|-C',
      'ansible-playbook *teardown*|*destroy*|*wipe*|*prod* !--check|-C|--syntax-check|--list-*',
    ],
  },
  'cloud.delete': {
    action: 'ask',
    reason: 'This deletes or takes down something in a cloud or on a hosting platform.',
    safer: 'List or describe it first, and check the account.',
    commands: [
      'aws s3 rm|rb',
      'aws s3 mv s3:* --recursive',
      'aws * delete-*|batch-delete-*|terminate-*|purge-*|deregister-*|schedule-key-deletion|disable-key|close-account|stop-instances|stop-db-*|release-address|stop-logging',
      'aws route53 change-resource-record-sets',
      'gcloud compute instances stop|reset',
      'az vm deallocate|stop',
      'gsutil rm|rb',
      'rclone cleanup|rmdirs|dedupe !-n',
      'hdfs|hadoop -rm|-rmr|-format',
      'linode-cli|hcloud|doctl|openstack ... rebuild',
      'aws|gcloud|az --desired-count=0|--desired-capacity=0|--num-nodes=0|--node-count=0',
      'heroku pg:reset|pg:backups:restore|pg:copy|maintenance:on|config:unset',
      'heroku ps:scale *=0',
      'fly|flyctl scale count 0',
      'fly|flyctl secrets unset',
      'firebase hosting:disable|database:set',
      'railway down',
      'vault secrets|auth disable',
      'vault operator seal',
    ],
  },
  'cloud.access': {
    action: 'ask',
    reason: 'This makes something public, or grants access to a cloud account.',
    commands: [
      'aws --acl=public-read*',
      'aws s3api put-bucket-policy',
      'aws iam attach-*-policy|put-*-policy|create-access-key|create-login-profile|add-user-to-group',
      'aws ec2 authorize-security-group-ingress --cidr=0.0.0.0/0',
      'aws rds --publicly-accessible',
      'gcloud ... add-iam-policy-binding|set-iam-policy|remove-iam-policy-binding',
      'gsutil iam|acl ch|set',
      'az role assignment create',
    ],
  },
  'cloud.production': {
    action: 'ask',
    reason: 'This deploys to what may be production, or changes production.',
    safer: 'Use a preview or staging target.',
    commands: ['vercel|netlify|ntl --prod !build|ls|list|logs|pull|inspect|env'],
  },
} satisfies Rules;

/** A destroying verb raises `cloud.delete` for these. */
export const CLOUD_PROGRAMS = `aws gcloud gsutil az azcopy oci ibmcloud aliyun doctl linode-cli hcloud scw vultr-cli civo
  openstack heroku fly flyctl vercel netlify wrangler firebase supabase railway render amplify eb copilot cf dokku pscale
  neonctl neon turso s3cmd mc rclone b2 databricks vault consul`;
